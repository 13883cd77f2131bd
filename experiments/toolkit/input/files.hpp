#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace gridwalk {

/// After unpacking. A file is held in memory while it is read.
inline constexpr std::uintmax_t most_file_bytes = std::uintmax_t{8} << 30U;

/// Of JSON and XML.
inline constexpr std::size_t most_nesting = 32;

/// A whole text file, unpacked if it is gzip, and without its byte-order mark.
/// What a study uses of it must also go to `Sources::add`; `read_table` does both.
std::string read_text(const std::filesystem::path& path);

/// The same text in pieces of 256 KiB, for a file that is too large to hold. `take` may change a
/// piece, and gives false to stop.
void read_pieces(const std::filesystem::path& path,
                 const std::function<bool(std::span<char>)>& take);

/// For generators. Makes the folder if need be, and throws InputError if it cannot write.
void write_text(const std::filesystem::path& path, std::string_view text);

bool is_utf8(std::string_view text);

struct InputFile {
  std::filesystem::path path;
  /// The user gave this very file, not a folder that holds it.
  bool named = false;
};

/// The files among `paths`, and those at any depth in its folders that are not hidden and end in
/// one of `extensions`, in any letter case and with or without ".gz". By name, and each once.
/// Throws InputError for a path that does not exist or has no such file.
std::vector<InputFile> find_files(std::span<const std::filesystem::path> paths,
                                  const std::vector<std::string>& extensions = {".csv", ".tsv",
                                                                                ".txt"});

/// In lower case, with no dot, and of the name without ".gz".
std::string plain_extension(const std::filesystem::path& path);

/// The file's name without ".gz" and its extension.
std::string bare_name(const std::filesystem::path& path);

}  // namespace gridwalk
