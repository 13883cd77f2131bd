#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

namespace gridwalk {

inline constexpr std::size_t most_hamming_rows = 4'096;

/// Fills `nearest` with the positions of the rows whose first `bits` bits differ least from the
/// query's, nearest first; of equally near rows the later one comes first. The rows lie end to end,
/// each as long as the query. There may be no fewer of them than are asked for.
void nearest_by_hamming(std::span<const std::uint64_t> query, std::span<const std::uint64_t> rows,
                        std::size_t bits, std::span<std::uint32_t> nearest);

}  // namespace gridwalk
