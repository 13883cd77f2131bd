#include "kernels/cluster/ward/panels.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "kernels/cluster/blocks.hpp"
#include "kernels/cluster/ward/principal_axes.hpp"
#include "kernels/core/product.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cluster/ward/panels.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace gridwalk::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

/// Lists where (|a|² + |b|² - 2 a·b) / (1 / size a + 1 / size b) is within the limit, and puts it in
/// the place of each such -2 a·b. All arrays are as long as a panel.
std::size_t floors_within(std::span<float> values, const float* norms, const float* inverses,
                          float own_norm, float own_inverse, float limit, std::uint32_t* listed) {
  const hn::CappedTag<float, 16> tag;
  const hn::RebindToUnsigned<decltype(tag)> index_tag;
  std::size_t count = 0;
  for (std::size_t first = 0; first < values.size(); first += hn::Lanes(tag)) {
    const auto both = hn::Add(hn::Set(tag, own_norm), hn::LoadU(tag, norms + first));
    const auto distances = hn::Add(both, hn::LoadU(tag, &values[first]));
    const auto weights = hn::Add(hn::Set(tag, own_inverse), hn::LoadU(tag, inverses + first));
    const auto near = hn::Le(distances, hn::Mul(hn::Set(tag, limit), weights));
    if (!hn::AllFalse(tag, near)) {
      const auto wanted = hn::RebindMask(index_tag, hn::And(near, hn::FirstN(tag, values.size() - first)));
      const auto places = hn::Add(hn::Iota(index_tag, 0), hn::Set(index_tag, first));
      hn::StoreU(hn::Div(distances, weights), tag, &values[first]);
      hn::StoreU(hn::Compress(places, wanted), index_tag, listed + count);
      count += hn::CountTrue(index_tag, wanted);
    }
  }
  return count;
}

}  // namespace
}  // namespace gridwalk::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace gridwalk {
namespace {

HWY_EXPORT(floors_within);

/// More than all that underflow can take from a squared distance.
constexpr float underflow = 1e-30F;

double dot(std::span<const double> a, std::span<const double> b) {
  return std::transform_reduce(a.begin(), a.end(), b.begin(), 0.0);
}

}  // namespace

Panels::Panels(const Clusters& clusters, const Workers& workers)
    : clusters_(clusters),
      workers_(workers),
      // A sum of n products is off by at most n roundings (Higham 2002, section 3.1). The other 32
      // cover the rounding of the centres, the norms and the last few operations.
      error_(std::expm1((clusters.columns() + 32) * 0x1p-24)),
      points_(clusters.slots(), clusters.columns()),
      norms_(clusters.slots() + length),
      inverses_(clusters.slots() + length, 1),
      slots_(clusters.slots()),
      positions_(clusters.slots()),
      projections_(clusters.slots(), most_axes),
      margins_(clusters.slots()) {
  std::iota(slots_.begin(), slots_.end(), 0);
  origin_ = typical_centre(clusters, slots_);
  find_scale_and_axes();
  Blocks{slots_.size(), length}.for_each(workers.threads, [&](auto, Slot begin, Slot end) {
    std::vector<double> point(origin_.size());
    for (Slot slot = begin; slot < end; ++slot) {
      centre(slot, point);
      project(slot, point);
    }
  });
  arrange(slots_);
}

void Panels::find_scale_and_axes() {
  const Blocks blocks{slots_.size(), length};
  std::vector<double> squares(blocks.count(), 1e-300);
  blocks.for_each(workers_.threads, [&](std::size_t block, Slot begin, Slot end) {
    std::vector<double> point(origin_.size());
    for (Slot slot = begin; slot < end; ++slot) {
      centre(slot, point);
      squares[block] = std::max(squares[block], dot(point, point));
    }
  });
  // A power of two, which rounds nothing.
  scale_ = std::ldexp(1.0, -std::ilogb(std::ranges::max(squares)) / 2);
  Matrix<double> sample(std::min<std::size_t>(slots_.size(), 512), origin_.size());
  for (std::size_t row = 0; row < sample.rows(); ++row) {
    centre(row * slots_.size() / sample.rows(), sample.row(row));
  }
  axes_ = principal_axes(sample, most_axes);
}

void Panels::centre(Slot slot, std::span<double> point) const {
  for (std::size_t column = 0; column < point.size(); ++column) {
    point[column] = clusters_.centre(slot, column, origin_[column]);
  }
  std::ranges::transform(point, point.begin(), [scale = scale_](double x) { return scale * x; });
}

void Panels::project(Slot slot, std::span<const double> point) {
  for (std::size_t axis = 0; axis < axes_.rows(); ++axis) {
    projections_(slot, axis) = dot(point, axes_.row(axis));
  }
  margins_[slot] = 1e-6 * error_ * std::sqrt(dot(point, point));
}

void Panels::store(Slot slot, std::span<const double> point) {
  const std::size_t position = positions_[slot];
  std::ranges::copy(point, points_.row(position).begin());
  norms_[position] = (1 - error_) * dot(point, point) - underflow;
  inverses_[position] = 1.0F / clusters_.size(slot);
  Panel& panel = panels_[position / length];
  panel.greatest_inverse = std::max(panel.greatest_inverse, 1.0 / clusters_.size(slot));
  for (std::size_t axis = 0; axis < most_axes; ++axis) {
    panel.low[axis] = std::min(panel.low[axis], projections_(slot, axis) - margins_[slot]);
    panel.high[axis] = std::max(panel.high[axis], projections_(slot, axis) + margins_[slot]);
  }
}

void Panels::arrange(std::vector<Slot> slots) {
  // The ranks need not agree on the order, and it is quickly found.
  SoloTeam alone;
  spatial_order(projections_, slots, {alone, workers_.threads, workers_.stop});
  slots_ = std::move(slots);
  const Blocks blocks{slots_.size(), length};
  panels_.resize(blocks.count());
  blocks.for_each(workers_.threads, [&](std::size_t panel, std::size_t begin, std::size_t end) {
    panels_[panel] = {.size = end - begin};
    panels_[panel].low.fill(HUGE_VAL);
    panels_[panel].high.fill(-HUGE_VAL);
    std::vector<double> point(origin_.size());
    for (std::size_t position = begin; position < end; ++position) {
      positions_[slots_[position]] = position;
      centre(slots_[position], point);
      store(slots_[position], point);
    }
  });
}

void Panels::tidy() {
  if (clusters_.count() < tune("WREBUILD", 0.7) * slots_.size()) {
    std::erase(slots_, no_slot);
    arrange(slots_);
  }
}

void Panels::merged(Slot kept, Slot gone) {
  // The panel's last cluster fills the hole, so that products run over no gaps.
  const std::size_t hole = positions_[gone];
  const std::size_t last = hole / length * length + --panels_[hole / length].size;
  if (hole != last) {
    std::ranges::copy(points_.row(last), points_.row(hole).begin());
    norms_[hole] = norms_[last];
    inverses_[hole] = inverses_[last];
    slots_[hole] = slots_[last];
    positions_[slots_[hole]] = hole;
  }
  slots_[last] = no_slot;
  std::vector<double> point(origin_.size());
  centre(kept, point);
  project(kept, point);
  store(kept, point);
}

double Panels::box_floor(const Panel& panel, Slot query) const {
  double distance = 0;
  for (std::size_t axis = 0; axis < most_axes; ++axis) {
    const double value = projections_(query, axis);
    const double gap = std::max(panel.low[axis] - value, value - panel.high[axis]);
    const double sure_gap = std::max(gap - margins_[query], 0.0);
    distance += sure_gap * sure_gap;
  }
  return (1 - 1e-6) * distance / (inverses_[positions_[query]] + panel.greatest_inverse);
}

void Panels::screen(std::size_t panel, std::span<const Slot> queries, std::span<Shortlist> lists,
                    Workspace& workspace) const {
  auto& [asked, products, near] = workspace;
  const std::size_t size = panels_[panel].size;
  near.clear();
  for (std::size_t index = 0; index < queries.size() && size > 0; ++index) {
    if (box_floor(panels_[panel], queries[index]) <= lists[index].limit()) {
      std::ranges::copy(points_.row(positions_[queries[index]]), asked.row(near.size()).begin());
      near.push_back(index);
    }
  }
  stats.v[2] += 1. * near.size() * size / positions_.size() / positions_.size();
  stats.v[3] += 1;
  multiply(view(asked).row_range(0, near.size()), view(points_).row_range(panel * length, size),
           view(products).row_range(0, near.size()).column_range(0, size),
           {.transpose_right = true, .scale = -2});
  for (std::size_t row = 0; row < near.size(); ++row) {
    offer(panel, positions_[queries[near[row]]], products.row(row).first(size), lists[near[row]]);
  }
}

void Panels::offer(std::size_t panel, std::size_t own, std::span<float> products,
                   Shortlist& list) const {
  const std::size_t first = panel * length;
  std::array<std::uint32_t, length> listed;
  const std::size_t count = HWY_DYNAMIC_DISPATCH(floors_within)(
      products, &norms_[first], &inverses_[first], norms_[own], inverses_[own], list.limit(),
      listed.data());
  for (const std::size_t place : std::span(listed).first(count)) {
    const std::size_t other = first + place;
    if (products[place] <= list.limit() && other != own) {
      const float doubt = 2 * error_ / (1 - error_) * (norms_[own] + norms_[other]) + 8 * underflow;
      list.offer({products[place], slots_[other]},
                 products[place] + doubt / (inverses_[own] + inverses_[other]));
    }
  }
}

}  // namespace gridwalk
#endif
