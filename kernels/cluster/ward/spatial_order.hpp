#pragma once

#include <cstdint>
#include <span>

#include "kernels/cluster/ward/workers.hpp"
#include "kernels/core/matrix.hpp"

namespace gridwalk {

/// The points in a leaf of the search tree, and the children of each of its other nodes.
inline constexpr std::size_t tree_fanout = 16;

/// Reorders indices of points as the leaves of a k-d tree, so that each aligned run of 16, 256,
/// 4,096, ... of them fills a compact box. All ranks call it together and get the same order.
void spatial_order(const Matrix<double>& points, std::span<std::uint32_t> indices,
                   const Workers& workers);

}  // namespace gridwalk
