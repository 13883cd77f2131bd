#include "kernels/cluster/expectation.hpp"

#include <algorithm>
#include <cmath>
#include <new>
#include <numbers>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cluster/expectation.cpp"
#include <hwy/foreach_target.h>
// It must follow the line above.
#include <hwy/contrib/math/math-inl.h>
#include <hwy/highway.h>

#ifndef GRIDWALK_EXPECTATION_TYPES
#define GRIDWALK_EXPECTATION_TYPES
namespace gridwalk {
namespace {

/// Rows in a slab. It is no power of two, so that columns do not contend for the same cache sets.
constexpr std::size_t slab_rows = 96;

/// ln(weight × density) = peak - Σ sharpness × (value - mean)²
struct LogDensities {
  const Matrix<double>& means;
  Matrix<double> sharpness;
  std::vector<double> peaks;
};

struct Slab {
  const double* values;
  std::size_t rows;
  /// Room for `slab_rows` numbers for each component.
  double* chances;
};

}  // namespace
}  // namespace gridwalk
#endif

HWY_BEFORE_NAMESPACE();
namespace gridwalk::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;
using Tag = hn::CappedTag<double, 8>;
using Vector = hn::Vec<Tag>;
constexpr Tag tag;
constexpr std::size_t lanes = hn::MaxLanes(tag);
/// Vectors of rows whose densities are summed side by side.
constexpr std::size_t group = 6;
static_assert(slab_rows % (group * lanes) == 0);

HWY_INLINE double total(Vector values) {
  return hn::GetLane(hn::SumOfLanes(tag, values));
}

void find_log_densities(const Slab& slab, const LogDensities& densities) {
  for (std::size_t first = 0; first < slab.rows; first += group * lanes) {
    for (std::size_t component = 0; component < densities.peaks.size(); ++component) {
      const auto means = densities.means.row(component);
      const auto sharpness = densities.sharpness.row(component);
      Vector sums[group];
      for (Vector& sum : sums) {
        sum = hn::Set(tag, densities.peaks[component]);
      }
      for (std::size_t column = 0; column < means.size(); ++column) {
        const double* values = slab.values + column * slab_rows + first;
        const Vector mean = hn::Set(tag, means[column]);
        const Vector sharp = hn::Set(tag, sharpness[column]);
        for (std::size_t part = 0; part < group; ++part) {
          const Vector gap = hn::Sub(hn::Load(tag, values + part * lanes), mean);
          sums[part] = hn::NegMulAdd(hn::Mul(gap, sharp), gap, sums[part]);
        }
      }
      for (std::size_t part = 0; part < group; ++part) {
        hn::Store(sums[part], tag, slab.chances + component * slab_rows + first + part * lanes);
      }
    }
  }
}

/// Turns the log densities into chances, which are 0 past the last row. Gives the log-likelihood.
double find_chances(const Slab& slab, std::size_t components) {
  // Smaller chances count for nothing, and their products would be slow subnormal numbers.
  const Vector negligible = hn::Set(tag, -200);
  Vector log_likelihood = hn::Zero(tag);
  for (std::size_t first = 0; first < slab.rows; first += lanes) {
    const auto at = [&](std::size_t component) {
      return slab.chances + component * slab_rows + first;
    };
    Vector most = hn::Load(tag, at(0));
    for (std::size_t component = 1; component < components; ++component) {
      most = hn::Max(most, hn::Load(tag, at(component)));
    }
    Vector sum = hn::Zero(tag);
    for (std::size_t component = 0; component < components; ++component) {
      const Vector below = hn::Max(hn::Sub(hn::Load(tag, at(component)), most), negligible);
      const Vector odds = hn::Exp(tag, below);
      hn::Store(odds, tag, at(component));
      sum = hn::Add(sum, odds);
    }
    const auto is_row = hn::FirstN(tag, std::min(lanes, slab.rows - first));
    const Vector scale = hn::IfThenElseZero(is_row, hn::Div(hn::Set(tag, 1), sum));
    for (std::size_t component = 0; component < components; ++component) {
      hn::Store(hn::Mul(hn::Load(tag, at(component)), scale), tag, at(component));
    }
    log_likelihood =
        hn::Add(log_likelihood, hn::IfThenElseZero(is_row, hn::Add(most, hn::Log(tag, sum))));
  }
  return total(log_likelihood);
}

template <std::size_t Columns>
HWY_INLINE void add_columns(const Slab& slab, std::size_t component, std::size_t first_column,
                            const Matrix<double>& means, Expectation& sums) {
  Vector mean[Columns];
  Vector gaps[Columns];
  Vector squares[Columns];
  for (std::size_t column = 0; column < Columns; ++column) {
    mean[column] = hn::Set(tag, means(component, first_column + column));
    gaps[column] = squares[column] = hn::Zero(tag);
  }
  const double* values = slab.values + first_column * slab_rows;
  for (std::size_t row = 0; row < slab.rows; row += lanes) {
    const Vector chance = hn::Load(tag, slab.chances + component * slab_rows + row);
    for (std::size_t column = 0; column < Columns; ++column) {
      const Vector gap = hn::Sub(hn::Load(tag, values + column * slab_rows + row), mean[column]);
      const Vector weighted = hn::Mul(chance, gap);
      gaps[column] = hn::Add(gaps[column], weighted);
      squares[column] = hn::MulAdd(weighted, gap, squares[column]);
    }
  }
  for (std::size_t column = 0; column < Columns; ++column) {
    sums.gaps(component, first_column + column) += total(gaps[column]);
    sums.squares(component, first_column + column) += total(squares[column]);
  }
}

void add_sums(const Slab& slab, const Matrix<double>& means, Expectation& sums) {
  constexpr std::size_t together = 4;
  for (std::size_t component = 0; component < means.rows(); ++component) {
    Vector rows = hn::Zero(tag);
    for (std::size_t row = 0; row < slab.rows; row += lanes) {
      rows = hn::Add(rows, hn::Load(tag, slab.chances + component * slab_rows + row));
    }
    sums.rows[component] += total(rows);
    std::size_t column = 0;
    for (; column + together <= means.columns(); column += together) {
      add_columns<together>(slab, component, column, means, sums);
    }
    for (; column < means.columns(); ++column) {
      add_columns<1>(slab, component, column, means, sums);
    }
  }
}

void weigh_slab(const Slab& slab, const LogDensities& densities, bool wants_sums,
                Expectation& sums) {
  find_log_densities(slab, densities);
  sums.log_likelihood += find_chances(slab, densities.peaks.size());
  if (wants_sums) {
    add_sums(slab, densities.means, sums);
  }
}

}  // namespace
}  // namespace gridwalk::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace gridwalk {
namespace {

HWY_EXPORT(weigh_slab);

std::size_t in_whole_slabs(std::size_t rows) {
  return (rows + slab_rows - 1) / slab_rows * slab_rows;
}

hwy::AlignedFreeUniquePtr<double[]> allocate(std::size_t count) {
  auto numbers = hwy::AllocateAligned<double>(count);
  if (!numbers) {
    throw std::bad_alloc();
  }
  return numbers;
}

LogDensities log_densities_of(const Gaussians& components) {
  LogDensities densities{components.means, components.variances, components.weights};
  for (std::size_t component = 0; component < densities.peaks.size(); ++component) {
    double& peak = densities.peaks[component] = std::log(components.weights[component]);
    for (double& variance : densities.sharpness.row(component)) {
      peak -= std::log(2 * std::numbers::pi * variance) / 2;
      variance = 0.5 / variance;
    }
  }
  return densities;
}

std::uint32_t likeliest(const Slab& slab, std::size_t row, std::size_t components) {
  std::uint32_t best = 0;
  for (std::uint32_t component = 1; component < components; ++component) {
    if (slab.chances[component * slab_rows + row] > slab.chances[best * slab_rows + row]) {
      best = component;
    }
  }
  return best;
}

void add(std::span<const double> more, std::span<double> sums) {
  std::ranges::transform(sums, more, sums.begin(), std::plus());
}

}  // namespace

MixtureRows::MixtureRows(const Matrix<double>& rows, int threads)
    : columns_(rows.columns()),
      threads_(threads),
      blocks_{rows.rows(), in_whole_slabs(Blocks::of_rows(rows.rows(), columns_).length)},
      slabs_(allocate(in_whole_slabs(rows.rows()) * columns_)) {
  blocks_.for_each(threads_, [&](std::size_t, std::size_t begin, std::size_t end) {
    for (std::size_t row = begin; row < in_whole_slabs(end); ++row) {
      const auto values = rows.row(std::min(row, end - 1));
      double* place = &slabs_[(row - row % slab_rows) * columns_ + row % slab_rows];
      for (std::size_t column = 0; column < columns_; ++column) {
        place[column * slab_rows] = values[column];
      }
    }
  });
}

Expectation MixtureRows::expect(const Gaussians& components) const {
  return pass(components, {});
}

double MixtureRows::label(const Gaussians& components, std::span<std::uint32_t> labels) const {
  return pass(components, labels).log_likelihood;
}

Expectation MixtureRows::pass(const Gaussians& components, std::span<std::uint32_t> labels) const {
  const std::size_t k = components.weights.size();
  const LogDensities densities = log_densities_of(components);
  std::vector<Expectation> parts(blocks_.count());
  blocks_.for_each(threads_, [&](std::size_t block, std::size_t begin, std::size_t end) {
    Expectation sums{.rows = std::vector<double>(k), .gaps{k, columns_}, .squares{k, columns_}};
    const auto chances = allocate(k * slab_rows);
    for (std::size_t first = begin; first < end; first += slab_rows) {
      const Slab slab{&slabs_[first * columns_], std::min(slab_rows, end - first), chances.get()};
      HWY_DYNAMIC_DISPATCH(weigh_slab)(slab, densities, labels.empty(), sums);
      for (std::size_t row = 0; !labels.empty() && row < slab.rows; ++row) {
        labels[first + row] = likeliest(slab, row, k);
      }
    }
    parts[block] = std::move(sums);
  });
  Expectation all = std::move(parts.front());
  for (const Expectation& part : std::span(parts).subspan(1)) {
    all.log_likelihood += part.log_likelihood;
    add(part.rows, all.rows);
    add(part.gaps.values(), all.gaps.values());
    add(part.squares.values(), all.squares.values());
  }
  return all;
}

}  // namespace gridwalk
#endif
