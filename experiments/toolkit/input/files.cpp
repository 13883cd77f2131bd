#include "experiments/toolkit/input/files.hpp"

#include <algorithm>
#include <cerrno>
#include <fstream>
#include <map>
#include <system_error>

#include <boost/iostreams/device/array.hpp>
#include <boost/iostreams/filter/gzip.hpp>
#include <boost/iostreams/filtering_stream.hpp>
#include <boost/locale/utf.hpp>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include "engine/study/error.hpp"
#include "experiments/toolkit/input/cells.hpp"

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

std::string unpack(const fs::path& path, std::string_view packed) {
  constexpr std::streamsize step = 1 << 16;
  boost::iostreams::filtering_istream stream;
  stream.push(
      boost::iostreams::gzip_decompressor(boost::iostreams::gzip::default_window_bits, step), step);
  stream.push(boost::iostreams::array_source(packed.data(), packed.size()));
  std::string text;
  while (stream) {
    const std::size_t size = text.size();
    check_size(path, size);
    text.resize(size + step);
    stream.read(text.data() + size, step);
    text.resize(size + stream.gcount());
  }
  if (stream.bad()) {
    refuse(path, "the gzip data is cut off or damaged");
  }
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
    const std::string extension = plain_name(without_gzip(*entry).extension().string());
    if (is_hidden(*entry)) {
      entry.disable_recursion_pending();
    } else if (!entry->is_directory() &&
               std::ranges::count(extensions, extension, plain_name) > 0) {
      files.push_back(*entry);
    }
  }
  if (files.empty()) {
    refuse(folder, fmt::format("the folder holds no {} file", fmt::join(extensions, " or ")));
  }
  return files;
}

}  // namespace

std::string read_text(const fs::path& path) {
  std::error_code error;
  const std::uintmax_t size = fs::file_size(path, error);
  if (error) {
    refuse(path, error.message());
  }
  check_size(path, size);
  std::string text(size, '\0');
  if (!std::ifstream(path, std::ios::binary).read(text.data(), std::ssize(text))) {
    refuse(path, "cannot be read: " + std::generic_category().message(errno));
  }
  if (text.starts_with("\x1f\x8b")) {
    text = unpack(path, text);
  }
  if (text.starts_with("\xef\xbb\xbf")) {
    text.erase(0, 3);
  }
  if (const std::size_t nul = text.find('\0'); nul != std::string::npos) {
    const auto line = 1 + std::count(text.data(), text.data() + nul, '\n');
    refuse(path, fmt::format("line {} holds a zero byte, so this is a workbook, UTF-16 text or a "
                             "damaged file; save it as CSV in UTF-8",
                             line));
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

std::string bare_name(const fs::path& path) {
  return without_gzip(path).stem().string();
}

}  // namespace gridwalk
