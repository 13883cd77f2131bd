#include "experiments/toolkit/input/files.hpp"

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <fstream>
#include <map>
#include <memory>
#include <system_error>

#include <boost/iostreams/filter/gzip.hpp>
#include <boost/iostreams/filtering_stream.hpp>
#include <boost/locale/utf.hpp>
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <libdeflate.h>

#include "engine/study/error.hpp"
#include "experiments/toolkit/input/cells.hpp"
#include "experiments/toolkit/input/huge_pages.hpp"

namespace gridwalk {
namespace {

namespace fs = std::filesystem;

[[noreturn]] void refuse(const fs::path& path, std::string_view cause) {
  throw InputError(fmt::format("{}: {}", path.string(), cause));
}

void check_size(const fs::path& path, std::uintmax_t bytes) {
  if (bytes > most_file_bytes) {
    refuse(path, "the file is larger than the limit of 8 GiB; split it, as by participant");
  }
}

std::ifstream open_file(const fs::path& path) {
  std::ifstream file(path, std::ios::binary);
  if (!file) {
    refuse(path, "cannot be read: " + std::generic_category().message(errno));
  }
  return file;
}

bool is_gzip(std::ifstream& file) {
  const bool found = file.get() == 0x1f && file.get() == 0x8b;
  file.clear();
  file.seekg(0);
  return found;
}

constexpr std::string_view bad_gzip = "the gzip data is cut off or damaged";

void check_is_text(const fs::path& path, std::string_view text, std::size_t from) {
  if (const std::size_t nul = text.find('\0', from); nul != std::string::npos) {
    refuse(path, fmt::format("line {} holds a zero byte, so this is a zip archive, a workbook, "
                             "UTF-16 text or a damaged file; unpack it, or save it as CSV in UTF-8",
                             1 + std::ranges::count(text.substr(0, nul), '\n')));
  }
}

/// libdeflate is several times as fast as zlib, but needs room for a whole member of the file.
std::string unpack(const fs::path& path, std::string_view packed) {
  const std::unique_ptr<libdeflate_decompressor, void (*)(libdeflate_decompressor*)> unpacker(
      libdeflate_alloc_decompressor(), libdeflate_free_decompressor);
  // The file ends in the size of its last member, unless it is cut off.
  constexpr std::size_t good_ratio = 30;
  std::uint32_t stated = 0;
  std::memcpy(&stated, packed.end() - std::min(packed.size(), sizeof stated),
              std::min(packed.size(), sizeof stated));
  std::string text;
  resize_huge(text, std::min<std::size_t>(stated, good_ratio * packed.size()));
  std::size_t size = 0;
  while (!packed.empty()) {
    std::size_t taken = 0;
    std::size_t given = 0;
    const auto result =
        libdeflate_gzip_decompress_ex(unpacker.get(), packed.data(), packed.size(),
                                      text.data() + size, text.size() - size, &taken, &given);
    if (result == LIBDEFLATE_INSUFFICIENT_SPACE) {
      check_size(path, text.size() + 1);
      resize_huge(text, std::min<std::size_t>(2 * text.size() + packed.size(), most_file_bytes));
      continue;
    }
    if (result != LIBDEFLATE_SUCCESS) {
      refuse(path, bad_gzip);
    }
    check_is_text(path, {text.data(), size + given}, size);
    size += given;
    packed.remove_prefix(taken);
  }
  text.resize(size);
  return text;
}

fs::path without_gzip(const fs::path& path) {
  return plain_name(path.extension().string()) == "gz" ? path.stem() : path.filename();
}

/// Also the lock files of spreadsheets, and what macOS adds to an archive.
bool is_hidden(const fs::path& path) {
  const std::string name = path.filename().string();
  return name.starts_with('.') || name.starts_with("~$") || name == "__MACOSX";
}

std::vector<fs::path> files_in(const fs::path& folder, const std::vector<std::string>& extensions) {
  std::vector<fs::path> files;
  fs::recursive_directory_iterator entry(folder, fs::directory_options::follow_directory_symlink);
  for (; entry != fs::end(entry); ++entry) {
    const std::string extension = plain_extension(*entry);
    if (is_hidden(*entry)) {
      entry.disable_recursion_pending();
    } else if (!entry->is_directory() && std::ranges::contains(extensions, extension, plain_name)) {
      files.push_back(*entry);
    }
  }
  if (files.empty()) {
    refuse(folder, fmt::format("the folder holds no {} file", fmt::join(extensions, " or ")));
  }
  return files;
}

}  // namespace

void read_pieces(const fs::path& path, const std::function<bool(std::span<char>)>& take) {
  namespace io = boost::iostreams;
  constexpr std::streamsize step = 1 << 18;
  std::ifstream file = open_file(path);
  const bool packed = is_gzip(file);
  io::filtering_istream stream;
  if (packed) {
    stream.push(io::gzip_decompressor(io::gzip::default_window_bits, step), step);
  }
  stream.push(file, step);
  std::string piece(step, '\0');
  while (stream) {
    stream.read(piece.data(), step);
    if (stream.bad()) {
      refuse(path, packed ? bad_gzip : "cannot be read to its end");
    }
    if (!take(std::span(piece).first(stream.gcount()))) {
      return;
    }
  }
}

std::string read_text(const fs::path& path) {
  std::error_code error;
  const std::uintmax_t size = fs::file_size(path, error);
  if (error) {
    refuse(path, error.message());
  }
  check_size(path, size);
  std::ifstream file = open_file(path);
  const bool packed = is_gzip(file);
  std::string text;
  reserve_huge(text, size);
  while (text.size() < size) {
    // A step at a time, so that its bytes stay in the cache until they are checked.
    const std::size_t start = text.size();
    text.resize(std::min<std::uintmax_t>(size, start + (1U << 18U)));
    if (!file.read(text.data() + start, text.size() - start)) {
      refuse(path, "cannot be read: " + std::generic_category().message(errno));
    }
    if (!packed) {
      check_is_text(path, text, start);
    }
  }
  if (packed) {
    text = unpack(path, text);
  }
  if (text.starts_with("\xef\xbb\xbf")) {
    text.erase(0, 3);
  }
  return text;
}

void write_text(const fs::path& path, std::string_view text) {
  std::error_code reported_below;
  fs::create_directories(path.parent_path(), reported_below);
  if (!(std::ofstream(path, std::ios::binary) << text).flush()) {
    refuse(path, "cannot be written: " + std::generic_category().message(errno));
  }
}

bool is_utf8(std::string_view text) {
  namespace utf = boost::locale::utf;
  for (const char* at = text.begin(); at != text.end();) {
    const utf::code_point point = utf::utf_traits<char>::decode(at, text.end());
    if (point == utf::illegal || point == utf::incomplete) {
      return false;
    }
  }
  return true;
}

std::vector<InputFile> find_files(std::span<const fs::path> paths,
                                  const std::vector<std::string>& extensions) try {
  std::map<fs::path, InputFile> by_real_path;
  for (const fs::path& path : paths) {
    if (!fs::exists(path)) {
      refuse(path, "there is no such file or folder");
    }
    if (!fs::is_directory(path)) {
      by_real_path[fs::canonical(path)] = {path, true};
      continue;
    }
    for (const fs::path& file : files_in(path, extensions)) {
      by_real_path.try_emplace(fs::canonical(file), InputFile{file, false});
    }
  }
  std::vector<InputFile> files;
  files.reserve(by_real_path.size());
  for (const auto& [real_path, file] : by_real_path) {
    files.push_back(file);
  }
  // A resume knows files by name, so their order must not depend on where they lie.
  std::ranges::sort(files, {}, [](const InputFile& file) {
    return std::pair(file.path.filename(), fs::absolute(file.path).lexically_normal());
  });
  return files;
} catch (const fs::filesystem_error& error) {
  refuse(error.path1().empty() ? paths.front() : error.path1(), error.code().message());
}

std::string plain_extension(const fs::path& path) {
  return plain_name(without_gzip(path).extension().string());
}

std::string bare_name(const fs::path& path) {
  return without_gzip(path).stem().string();
}

}  // namespace gridwalk
