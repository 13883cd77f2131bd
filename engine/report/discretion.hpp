#pragma once

#include <map>
#include <set>
#include <string>

#include "engine/store/result_file.hpp"

namespace gridwalk {

/// Makes a run's texts fit to pass on. One that is made with no results changes nothing.
class Discretion {
 public:
  Discretion() = default;
  /// Learns the ids from the columns `participant`, and from the sources that folders name.
  explicit Discretion(const Results& results);

  /// Each id becomes "[person N]". Short numbers and single letters are not taken for ids.
  std::string without_ids(const std::string& text) const;
  /// Whether it holds a path or a file's name, either of which may be a person's.
  bool names_a_file(const std::string& text) const;

  /// Takes ids out of the names of trials, splits and classes. A reason for failing keeps only its
  /// first clause, since the rest may quote data. Notes that name files are only counted.
  void apply_to(Results& results) const;

 private:
  std::string first_clause(std::string error) const;
  void screen_notes(Table& notes) const;

  bool is_active_ = false;
  std::map<std::string, std::size_t, std::less<>> ids_;
  /// The longest first.
  std::set<std::size_t, std::greater<>> id_lengths_;
};

}  // namespace gridwalk
