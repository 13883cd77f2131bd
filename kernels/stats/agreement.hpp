#pragma once

#include <cstdint>
#include <span>

#include "kernels/core/matrix.hpp"

namespace gridwalk {

using Counts = Matrix<std::int64_t>;

/// Cell (i, j) counts the items with label i in `first` and j in `second`.
Counts contingency(std::span<const std::uint32_t> first, std::span<const std::uint32_t> second);

/// How far two clusterings of the same items agree, whatever their clusters are called.
/// The definitions are scikit-learn's.
struct Agreement {
  double mutual_information = 0;  ///< in nats
  /// 0 by chance and 1 at best; scaled by the mean of the two entropies (Vinh, Epps and Bailey
  /// 2010).
  double adjusted_mutual_information = 0;
  /// 0 by chance and 1 at best (Hubert and Arabie 1985).
  double adjusted_rand_index = 0;
};

Agreement agreement(const Counts& contingency);

}  // namespace gridwalk
