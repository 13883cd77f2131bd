#pragma once

#include <cstdint>
#include <stop_token>
#include <vector>

#include "kernels/cluster/rows.hpp"

namespace gridwalk {

/// The mean silhouette (Rousseeuw 1987). For one row it is (b - a) / max(a, b), where a is its mean
/// distance from the rest of its cluster and b that from the nearest other cluster; a row that is
/// alone scores 0. NaN unless the labels form from 2 to rows - 1 clusters. Time is quadratic.
double silhouette(const Matrix<double>& rows, const Labels& labels, int threads = 1,
                  const std::stop_token& stop = {});

/// The most rows whose silhouette takes about a twentieth of a second: 10,000 at 7 columns.
std::size_t cheap_silhouette_rows(std::size_t columns);

}  // namespace gridwalk
