#include "kernels/cluster/tile.hpp"

#include <algorithm>
#include <limits>
#include <new>
#include <numeric>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cluster/tile.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace gridwalk::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;
using Tag = hn::CappedTag<double, 8>;
using Vector = hn::Vec<Tag>;
constexpr Tag tag;
constexpr std::size_t lanes = hn::MaxLanes(tag);
/// Vectors of rows that are worked on together.
constexpr std::size_t group = 4;

/// Calls take(point, part, squared distances) for `Count` points and each vector of the group.
template <std::size_t Count, class Take>
HWY_INLINE void measure(const double* rows, MatrixView<const double> points, std::size_t first,
                        Take& take) {
  Vector sums[Count * group];
  std::fill_n(sums, Count * group, hn::Zero(tag));
  for (std::size_t column = 0; column < points.columns; ++column) {
    for (std::size_t point = 0; point < Count; ++point) {
      const Vector value = hn::Set(tag, points.row(first + point)[column]);
      for (std::size_t part = 0; part < group; ++part) {
        const Vector gap =
            hn::Sub(value, hn::Load(tag, rows + column * Tile::capacity + part * lanes));
        sums[point * group + part] = hn::MulAdd(gap, gap, sums[point * group + part]);
      }
    }
  }
  for (std::size_t point = 0; point < Count; ++point) {
    for (std::size_t part = 0; part < group; ++part) {
      take(first + point, part, sums[point * group + part]);
    }
  }
}

template <class Take>
HWY_INLINE void measure_all(const double* rows, MatrixView<const double> points, Take& take) {
  std::size_t first = 0;
  for (; first + 2 <= points.rows; first += 2) {
    measure<2>(rows, points, first, take);
  }
  if (first < points.rows) {
    measure<1>(rows, points, first, take);
  }
}

struct Storing {
  std::span<Tile::Values> squares;
  std::size_t first;

  HWY_INLINE void operator()(std::size_t point, std::size_t part, Vector square) const {
    hn::StoreU(square, tag, &squares[point][first + part * lanes]);
  }
};

struct Ranking {
  Vector nearest[group];
  Vector least[group];
  Vector second[group];

  HWY_INLINE void operator()(std::size_t point, std::size_t part, Vector square) {
    nearest[part] = hn::IfThenElse(hn::Lt(square, least[part]), hn::Set(tag, point), nearest[part]);
    second[part] = hn::Min(second[part], hn::Max(least[part], square));
    least[part] = hn::Min(least[part], square);
  }
};

struct Summing {
  Vector sums[group];

  HWY_INLINE void operator()(std::size_t /*point*/, std::size_t part, Vector square) {
    sums[part] = hn::Add(sums[part], hn::Sqrt(square));
  }
};

void store_squares(const double* rows, MatrixView<const double> points,
                   std::span<Tile::Values> squares) {
  for (std::size_t first = 0; first < Tile::capacity; first += group * lanes) {
    const Storing storing{squares, first};
    measure_all(rows + first, points, storing);
  }
}

void rank_points(const double* rows, MatrixView<const double> points, Tile::NearestTwo& found) {
  for (std::size_t first = 0; first < Tile::capacity; first += group * lanes) {
    Ranking ranking;
    std::fill_n(ranking.nearest, group, hn::Zero(tag));
    std::fill_n(ranking.least, group, hn::Set(tag, std::numeric_limits<double>::infinity()));
    std::copy_n(ranking.least, group, ranking.second);
    measure_all(rows + first, points, ranking);
    for (std::size_t part = 0; part < group; ++part) {
      const std::size_t place = first + part * lanes;
      hn::StoreU(ranking.nearest[part], tag, &found.nearest[place]);
      hn::StoreU(hn::Sqrt(ranking.least[part]), tag, &found.distance[place]);
      hn::StoreU(hn::Sqrt(ranking.second[part]), tag, &found.second_distance[place]);
    }
  }
}

void sum_distances(const double* rows, MatrixView<const double> points, Tile::Values& sums) {
  for (std::size_t first = 0; first < Tile::capacity; first += group * lanes) {
    Summing summing;
    std::fill_n(summing.sums, group, hn::Zero(tag));
    measure_all(rows + first, points, summing);
    for (std::size_t part = 0; part < group; ++part) {
      hn::StoreU(summing.sums[part], tag, &sums[first + part * lanes]);
    }
  }
}

}  // namespace
}  // namespace gridwalk::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace gridwalk {

HWY_EXPORT(store_squares);
HWY_EXPORT(rank_points);
HWY_EXPORT(sum_distances);

Tile::Tile(std::size_t columns) : values_(hwy::AllocateAligned<double>(columns * capacity)) {
  if (!values_) {
    throw std::bad_alloc();
  }
}

void Tile::load(const Matrix<double>& rows, std::span<const std::uint32_t> indices) {
  // Eight rows at a time fill whole cache lines, and few enough of them for the prefetcher.
  constexpr std::size_t batch = 8;
  const std::size_t columns = rows.columns();
  for (std::size_t first = 0; first < capacity; first += batch) {
    std::array<const double*, batch> sources{};
    for (std::size_t place = 0; place < batch; ++place) {
      sources[place] = rows.row(indices[std::min(first + place, indices.size() - 1)]).data();
    }
    double* __restrict line = &values_[first];
    for (std::size_t column = 0; column < columns; ++column, line += capacity) {
      for (std::size_t place = 0; place < batch; ++place) {
        line[place] = sources[place][column];
      }
    }
  }
}

void Tile::load(const Matrix<double>& rows, std::size_t first, std::size_t count) {
  std::array<std::uint32_t, capacity> indices{};
  std::iota(indices.begin(), indices.end(), first);
  load(rows, std::span(indices).first(count));
}

void Tile::squared_distances(MatrixView<const double> points, std::span<Values> squares) const {
  HWY_DYNAMIC_DISPATCH(store_squares)(values_.get(), points, squares);
}

Tile::NearestTwo Tile::nearest_two(MatrixView<const double> points) const {
  NearestTwo found;
  HWY_DYNAMIC_DISPATCH(rank_points)(values_.get(), points, found);
  return found;
}

Tile::Values Tile::distance_sums(MatrixView<const double> points) const {
  Values sums;
  HWY_DYNAMIC_DISPATCH(sum_distances)(values_.get(), points, sums);
  return sums;
}

}  // namespace gridwalk
#endif
