#include <algorithm>
#include <cstring>

#include <fmt/format.h>

#include "engine/store/hdf5_handle.hpp"
#include "engine/store/result_file.hpp"
#include "engine/store/schema.hpp"
#include "engine/study/error.hpp"
#include "engine/study/parameter.hpp"

namespace gridwalk {
namespace {

using hdf5::check;
using hdf5::Handle;

/// Takes over text that the library allocated.
std::string adopt(char* text) {
  std::string copy = text != nullptr ? text : "";
  H5free_memory(text);
  return copy;
}

bool is_variable_text(hid_t type) {
  return H5Tget_class(type) == H5T_STRING && H5Tis_variable_str(type) > 0;
}

TextMap read_text_attributes(hid_t file) {
  Texts names;
  const auto collect = [](hid_t, const char* name, const H5A_info_t*, void* list) {
    static_cast<Texts*>(list)->emplace_back(name);
    return herr_t{0};
  };
  check(H5Aiterate2(file, H5_INDEX_NAME, H5_ITER_INC, nullptr, collect, &names));
  TextMap attributes;
  for (const std::string& name : names) {
    const Handle attribute(H5Aopen(file, name.c_str(), H5P_DEFAULT));
    const Handle type(H5Aget_type(attribute));
    if (is_variable_text(type) &&
        H5Sget_simple_extent_npoints(Handle(H5Aget_space(attribute))) == 1) {
      char* text = nullptr;
      check(H5Aread(attribute, type, static_cast<void*>(&text)));
      attributes[name] = adopt(text);
    }
  }
  return attributes;
}

Texts member_names(hid_t group) {
  unsigned order = 0;
  check(H5Pget_link_creation_order(Handle(H5Gget_create_plist(group)), &order));
  Texts names;
  const auto collect = [](hid_t, const char* name, const H5L_info_t*, void* list) {
    static_cast<Texts*>(list)->emplace_back(name);
    return herr_t{0};
  };
  check(H5Literate(group, order != 0 ? H5_INDEX_CRT_ORDER : H5_INDEX_NAME, H5_ITER_INC, nullptr,
                   collect, &names));
  return names;
}

class ColumnReader {
 public:
  ColumnReader(hid_t location, const std::string& name)
      : dataset_(H5Dopen2(location, name.c_str(), H5P_DEFAULT)), type_(H5Dget_type(dataset_)) {
    const Handle space(H5Dget_space(dataset_));
    if (H5Sget_simple_extent_ndims(space) != 1) {
      throw hdf5::Error(name + " is not a column");
    }
    rows_ = check(H5Sget_simple_extent_npoints(space));
  }

  decltype(Column::cells) cells() const {
    switch (H5Tget_class(type_)) {
      case H5T_INTEGER:
        return read<Integers>(H5T_NATIVE_INT64);
      case H5T_FLOAT:
        return read<Reals>(H5T_NATIVE_DOUBLE);
      case H5T_STRING:
        return texts();
      default:
        throw hdf5::Error("a column holds neither numbers nor text");
    }
  }

  template <class Cells>
  Cells read(hid_t type, std::size_t items_per_row = 1) const {
    Cells cells(rows_ * items_per_row, {});
    if (rows_ > 0) {
      check(
          H5Dread(dataset_, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, static_cast<void*>(cells.data())));
    }
    return cells;
  }

 private:
  Texts texts() const {
    Texts cells(rows_);
    if (is_variable_text(type_)) {
      std::ranges::transform(read<std::vector<char*>>(type_), cells.begin(), adopt);
      return cells;
    }
    const std::size_t width = H5Tget_size(type_);
    const auto padded = read<std::string>(type_, width);
    for (std::size_t row = 0; row < rows_; ++row) {
      cells[row].assign(&padded[row * width], strnlen(&padded[row * width], width));
    }
    return cells;
  }

  Handle dataset_;
  Handle type_;
  std::size_t rows_ = 0;
};

/// Runs a read, and gives the library's failure the name of the file and of the part.
auto reading(const std::string& path, std::string_view part, const auto& read) {
  try {
    return read();
  } catch (const hdf5::Error& error) {
    throw InputError(fmt::format("{}: cannot read {}: {}", path, part, error.what()));
  }
}

}  // namespace

const Table* Results::find(std::string_view table) const {
  const auto found = std::ranges::find(tables, table, &Table::name);
  return found == tables.end() ? nullptr : &*found;
}

const Table& Results::at(std::string_view table) const {
  if (const Table* found = find(table)) {
    return *found;
  }
  throw InputError(fmt::format("the result has no table {}", table));
}

ResultFile::ResultFile(const std::filesystem::path& path) : path_(path) {
  Handle file = reading(path_, "it as HDF5", [&] {
    const Handle access = hdf5::file_access();
    Handle opened(H5Fopen(path_.c_str(), H5F_ACC_RDONLY, access));
    attributes_ = read_text_attributes(opened);
    return opened;
  });
  for (const auto& [name, wanted] : format_attributes()) {
    if (!attributes_.contains(name) || attributes_.at(name) != wanted) {
      throw InputError(
          fmt::format("{}: not a result that this gridwalk can read: its attribute {} should be {}",
                      path_, name, wanted));
    }
  }
  file_ = file.release();
}

ResultFile::~ResultFile() {
  H5Fclose(file_);
}

Texts ResultFile::table_names() const {
  Texts names = reading(path_, "its list of tables",
                        [&] { return member_names(Handle(H5Gopen2(file_, "/", H5P_DEFAULT))); });
  std::erase(names, journal_table);
  return names;
}

Table ResultFile::table(const std::string& name) const {
  if (const Texts names = table_names(); !std::ranges::contains(names, name)) {
    throw InputError(fmt::format("{}: {}", path_, unknown_name("table", name, names)));
  }
  return reading(path_, "the table " + name, [&] {
    const Handle group(H5Gopen2(file_, name.c_str(), H5P_DEFAULT));
    Table table{.name = name};
    for (const std::string& column : member_names(group)) {
      table.columns.push_back({column, ColumnReader(group, column).cells()});
      if (table.columns.back().size() != table.rows()) {
        throw hdf5::Error(fmt::format("its column {} has {} rows, and the first has {}", column,
                                      table.columns.back().size(), table.rows()));
      }
    }
    return table;
  });
}

std::string ResultFile::journal() const {
  return reading(path_, "its journal", [&] {
    return ColumnReader(file_, fmt::format("{}/bytes", journal_table))
        .read<std::string>(H5T_NATIVE_UINT8);
  });
}

}  // namespace gridwalk
