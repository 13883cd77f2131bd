#include <algorithm>

#include <absl/strings/str_replace.h>
#include <fmt/format.h>

#include "engine/store/hdf5_handle.hpp"
#include "engine/store/result_file.hpp"

namespace gridwalk {
namespace {

using hdf5::check;
using hdf5::Handle;

/// Text of fixed width is many times faster to write and read, but one long cell would pad all.
constexpr std::size_t widest_fixed_text = 64;

/// Creation properties under which readers see tables and columns in the order of writing.
Handle in_order(hid_t property_class) {
  Handle properties(H5Pcreate(property_class));
  check(H5Pset_link_creation_order(properties, H5P_CRT_ORDER_TRACKED | H5P_CRT_ORDER_INDEXED));
  return properties;
}

Handle make_group(hid_t file, std::string_view name) {
  return Handle(H5Gcreate2(file, std::string(name).c_str(), H5P_DEFAULT, in_order(H5P_GROUP_CREATE),
                           H5P_DEFAULT));
}

struct ColumnWriter {
  hid_t group;
  std::string name;

  void write(hid_t type, hsize_t rows, const void* cells) const {
    const Handle space(H5Screate_simple(1, &rows, nullptr));
    const Handle link(H5Pcreate(H5P_LINK_CREATE));
    check(H5Pset_char_encoding(link, H5T_CSET_UTF8));
    Handle dataset(H5Dcreate2(group, name.c_str(), type, space, link, H5P_DEFAULT, H5P_DEFAULT));
    if (rows > 0) {
      check(H5Dwrite(dataset, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, cells));
    }
    // Small columns are buffered, so a full disk may show only here.
    check(H5Dclose(dataset.release()));
  }

  void operator()(const Integers& cells) const {
    write(H5T_NATIVE_INT64, cells.size(), cells.data());
  }
  void operator()(const SmallIntegers& cells) const {
    write(H5T_NATIVE_INT32, cells.size(), cells.data());
  }
  void operator()(const Reals& cells) const {
    write(H5T_NATIVE_DOUBLE, cells.size(), cells.data());
  }

  /// Texts, coded or not.
  void operator()(const auto& cells) const {
    std::size_t width = 1;
    for (std::size_t row = 0; row < cells.size(); ++row) {
      width = std::max(width, cells[row].size());
    }
    if (width > widest_fixed_text) {
      std::vector<const char*> pointers(cells.size());
      for (std::size_t row = 0; row < cells.size(); ++row) {
        pointers[row] = cells[row].c_str();
      }
      write(hdf5::text_type(H5T_VARIABLE), cells.size(), static_cast<void*>(pointers.data()));
      return;
    }
    std::string padded(cells.size() * width, '\0');
    for (std::size_t row = 0; row < cells.size(); ++row) {
      cells[row].copy(&padded[row * width], width);
    }
    write(hdf5::text_type(width), cells.size(), padded.data());
  }
};

void write_attribute(hid_t file, const std::string& name, const std::string& text) {
  const Handle type = hdf5::text_type(H5T_VARIABLE);
  const Handle scalar(H5Screate(H5S_SCALAR));
  const Handle attribute(H5Acreate2(file, name.c_str(), type, scalar, H5P_DEFAULT, H5P_DEFAULT));
  const char* pointer = text.c_str();
  check(H5Awrite(attribute, type, static_cast<const void*>(&pointer)));
}

void write_content(hid_t file, const Results& results, std::string_view journal) {
  for (const auto& [name, text] : results.attributes) {
    write_attribute(file, name, text);
  }
  for (const Table& table : results.tables) {
    const Handle group = make_group(file, table.name);
    for (const Column& column : table.columns) {
      // A class may have a slash in its name, which HDF5 would read as a path.
      std::visit(ColumnWriter{group, absl::StrReplaceAll(column.name, {{"/", "%2F"}})},
                 column.cells);
    }
  }
  const Handle group = make_group(file, journal_table);
  ColumnWriter{group, "bytes"}.write(H5T_NATIVE_UINT8, journal.size(), journal.data());
}

}  // namespace

void write_result_file(const std::filesystem::path& path, const Results& results,
                       std::string_view journal) {
  try {
    const Handle access = hdf5::file_access();
    Handle file(H5Fcreate(path.c_str(), H5F_ACC_TRUNC, in_order(H5P_FILE_CREATE), access));
    write_content(file, results, journal);
    check(H5Fclose(file.release()));
  } catch (const hdf5::Error& error) {
    throw std::runtime_error(fmt::format("cannot write {}: {}", path.string(), error.what()));
  }
}

void amend_result_file(const std::filesystem::path& path, const Table& table,
                       std::string_view journal) {
  try {
    const Handle access = hdf5::file_access();
    Handle file(H5Fopen(path.c_str(), H5F_ACC_RDWR, access));
    for (const std::string& name : {std::string(journal_table), table.name}) {
      if (check(H5Lexists(file, name.c_str(), H5P_DEFAULT)) > 0) {
        check(H5Ldelete(file, name.c_str(), H5P_DEFAULT));
      }
    }
    write_content(file, {.tables = {table}}, journal);
    check(H5Fclose(file.release()));
  } catch (const hdf5::Error& error) {
    throw std::runtime_error(fmt::format("cannot write {}: {}", path.string(), error.what()));
  }
}

std::string hdf5_version() {
  return fmt::format("{}.{}.{}", H5_VERS_MAJOR, H5_VERS_MINOR, H5_VERS_RELEASE);
}

}  // namespace gridwalk
