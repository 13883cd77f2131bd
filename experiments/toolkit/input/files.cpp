#include "experiments/toolkit/input/files.hpp"

#include <algorithm>
#include <cerrno>
#include <fstream>
#include <map>
#include <system_error>

#include <boost/iostreams/filter/gzip.hpp>
#include <boost/iostreams/filtering_stream.hpp>
#include <boost/locale/utf.hpp>
#include <fmt/format.h>
#include <fmt/ranges.h>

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

/// What the end of a gzip file states. It is too little past 4 GiB, or with several members.
std::size_t unpacked_size(std::ifstream& file, std::uintmax_t packed_size) {
  constexpr std::uintmax_t best_ratio = 1'032;
  std::uint32_t stated = 0;
  file.seekg(-4, std::ios::end).read(reinterpret_cast<char*>(&stated), sizeof stated);
  return std::min<std::uintmax_t>(stated, best_ratio * packed_size);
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
      refuse(path, packed ? "the gzip data is cut off or damaged" : "cannot be read to its end");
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
  std::string text;
  const auto check_from = [&](std::size_t start) {
    if (const std::size_t nul = text.find('\0', start); nul != std::string::npos) {
      refuse(path,
             fmt::format("line {} holds a zero byte, so this is a zip archive, a workbook, "
                         "UTF-16 text or a damaged file; unpack it, or save it as CSV in UTF-8",
                         1 + std::count(text.data(), text.data() + nul, '\n')));
    }
    if (start == 0 && text.starts_with("\xef\xbb\xbf")) {
      text.erase(0, 3);
    }
  };
  std::ifstream file = open_file(path);
  if (is_gzip(file)) {
    reserve_huge(text, unpacked_size(file, size));
    read_pieces(path, [&](std::span<char> piece) {
      const std::size_t start = text.size();
      check_size(path, start + piece.size());
      text.append(piece.data(), piece.size());
      check_from(start);
      return true;
    });
    return text;
  }
  reserve_huge(text, size);
  for (std::uintmax_t left = size; left > 0;) {
    // A step at a time, so that its bytes are still in the cache for the check.
    const std::size_t step = std::min<std::uintmax_t>(left, 1U << 18U);
    const std::size_t start = text.size();
    text.resize(start + step);
    if (!file.read(text.data() + start, step)) {
      refuse(path, "cannot be read: " + std::generic_category().message(errno));
    }
    check_from(start);
    left -= step;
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
