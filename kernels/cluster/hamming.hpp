#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

namespace gridwalk {

/// Rows of bits, to search by the number of bits in which they differ from a query.
class BitRows {
 public:
  static constexpr std::size_t most_words = 31;
  static constexpr std::size_t most_searched = 4'096;
  /// The last vector may reach this far past the last row.
  static constexpr std::size_t spare_words = 8;

  BitRows() = default;
  BitRows(std::size_t rows, std::size_t words);

  void set(std::size_t row, std::span<const std::uint64_t> words);

  struct Search {
    std::span<const std::uint64_t> query;
    /// Only the first bits are compared.
    std::size_t bits = 0;
    /// The rows to search.
    std::size_t first = 0;
    std::size_t count = 0;
  };

  /// Fills `nearest` with rows, nearest first; of equally near ones the later comes first.
  void find_nearest(const Search& search, std::span<std::uint32_t> nearest) const;

 private:
  std::size_t rows_ = 0;
  std::size_t words_ = 0;
  /// The first word of all rows, then the second, so that a vector holds several rows.
  std::vector<std::uint64_t> cells_;
};

}  // namespace gridwalk
