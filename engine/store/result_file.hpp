#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "engine/study/table.hpp"

namespace gridwalk {

/// What an HDF5 result file holds; hdf5-schemas/ says which attributes and tables.
struct Results {
  TextMap attributes;
  std::vector<Table> tables;

  const Table* find(std::string_view table) const;
  const Table& at(std::string_view table) const;
};

/// The one table of raw bytes: the run's records, from which it resumes.
constexpr std::string_view journal_table = "journal";

/// Writes a new file. It does not sync.
void write_result_file(const std::filesystem::path& path, const Results& results,
                       std::string_view journal);

/// Puts a table and a journal in the place of the file's own, and leaves all else as it is.
void amend_result_file(const std::filesystem::path& path, const Table& table,
                       std::string_view journal);

/// An open result file. Whatever cannot be read throws an InputError that names the place.
class ResultFile {
 public:
  /// Also throws if the file is not gridwalk's, or is of a newer format.
  explicit ResultFile(const std::filesystem::path& path);
  ~ResultFile();
  ResultFile(const ResultFile&) = delete;
  ResultFile& operator=(const ResultFile&) = delete;

  const TextMap& attributes() const { return attributes_; }
  /// All but the journal.
  Texts table_names() const;
  Table table(const std::string& name) const;
  std::string journal() const;

 private:
  std::string path_;
  std::int64_t file_ = -1;
  TextMap attributes_;
};

std::string hdf5_version();

}  // namespace gridwalk
