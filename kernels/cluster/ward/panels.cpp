#include "kernels/cluster/ward/panels.hpp"

#include <algorithm>
#include <cmath>
#include <new>
#include <numeric>

#include "kernels/cluster/blocks.hpp"
#include "kernels/cluster/marked.hpp"
#include "kernels/cluster/ward/principal_axes.hpp"
#include "kernels/core/stop.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cluster/ward/panels.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace gridwalk::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

/// Lists where (|a|² + |b|² - 2 a·b) / (1 / size a + 1 / size b) is within the limit, and puts it
/// in the place of each such product. `values` and `listed` have room for a whole panel.
std::size_t floors_within(std::span<float> values, const Panels::PanelTerms& terms,
                          const Panels::Terms& own, float limit, std::uint32_t* listed) {
  constexpr hn::CappedTag<float, 16> tag;
  const auto own_step = hn::Set(tag, -2 * own.step);
  const auto own_norm = hn::Set(tag, own.norm);
  const auto own_inverse = hn::Set(tag, own.inverse);
  std::size_t count = 0;
  for (std::uint32_t first = 0; first < values.size(); first += hn::Lanes(tag)) {
    const auto products =
        hn::Mul(hn::LoadU(tag, &values[first]), hn::LoadU(tag, &terms.steps[first]));
    const auto distances =
        hn::MulAdd(products, own_step, hn::Add(own_norm, hn::LoadU(tag, &terms.norms[first])));
    const auto weights = hn::Add(own_inverse, hn::LoadU(tag, &terms.inverses[first]));
    const auto near = hn::Le(distances, hn::Mul(hn::Set(tag, limit), weights));
    if (!hn::AllFalse(tag, near)) {
      hn::StoreU(hn::Div(distances, weights), tag, &values[first]);
      std::array<std::uint8_t, 8> marks{};
      hn::StoreMaskBits(tag, hn::And(near, hn::FirstN(tag, values.size() - first)), marks.data());
      count += list_marked<hn::MaxLanes(tag)>(marks.data(), first, listed + count);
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

/// The most that a float is off, as a share of itself.
constexpr float rounding = 0x1p-24F;
/// More than all that underflow can take from a squared distance.
constexpr float underflow = 1e-30F;

double dot(std::span<const double> a, std::span<const double> b) {
  return std::transform_reduce(a.begin(), a.end(), b.begin(), 0.0);
}

}  // namespace

void Panels::Box::enclose(const Box& other) {
  for (std::size_t axis = 0; axis < most_axes; ++axis) {
    low[axis] = std::min(low[axis], other.low[axis]);
    high[axis] = std::max(high[axis], other.high[axis]);
  }
  inverse = std::max(inverse, other.inverse);
}

bool Panels::Box::may_cost_less(const Box& other, double limit) const {
  double distance = 0;
  for (std::size_t axis = 0; axis < most_axes; ++axis) {
    const double gap = std::max(low[axis] - other.high[axis], other.low[axis] - high[axis]);
    distance += gap * (gap + std::abs(gap)) / 2;  // its square if positive, with no branch
  }
  return (1 - 1e-6) * distance <= limit * (inverse + other.inverse);
}

Panels::Panels(const Clusters& clusters, const Workers& workers)
    : clusters_(clusters),
      workers_(workers),
      padded_columns_(Blocks{clusters.columns(), short_padding}.count() * short_padding),
      positions_(clusters.slots()),
      boxes_(clusters.slots()) {
  // A norm of n terms is off by at most n roundings; 32 more cover the other float operations.
  const double float_error = std::expm1((clusters.columns() + 32.0) * rounding);
  steps_ = 32'767 / (1 + float_error);
  // Half a step in each column moves a vector by this share r of its length, and so moves 2 a·b by
  // at most 2 (2 r + r²) |a| |b|.
  const double moved = std::sqrt(clusters.columns()) / 2 / steps_;
  error_ = (2 * moved + moved * moved + float_error) * (1 + float_error);

  std::vector<Slot> all(clusters.slots());
  std::iota(all.begin(), all.end(), 0);
  origin_ = typical_centre(clusters, all);
  find_scale_and_axes();
  Blocks{all.size(), length}.for_each(workers.threads, [&](auto, Slot begin, Slot end) {
    for (Slot slot = begin; slot < end; ++slot) {
      project(slot);
    }
  });
  arrange();
}

void Panels::centre(Slot slot, std::span<double> point) const {
  const double scale = scale_;
  for (std::size_t column = 0; column < origin_.size(); ++column) {
    point[column] = scale * clusters_.centre(slot, column, origin_[column]);
  }
}

Matrix<double> Panels::centres(std::span<const Slot> slots) const {
  Matrix<double> points(slots.size(), padded_columns_);
  for (std::size_t index = 0; index < slots.size(); ++index) {
    centre(slots[index], points.row(index));
  }
  return points;
}

void Panels::find_scale_and_axes() {
  const Blocks blocks{clusters_.slots(), length};
  std::vector<double> squares(blocks.count(), 1e-280);
  blocks.for_each(workers_.threads, [&](std::size_t block, Slot begin, Slot end) {
    std::vector<double> point(origin_.size());
    for (Slot slot = begin; slot < end; ++slot) {
      centre(slot, point);
      squares[block] = std::max(squares[block], dot(point, point));
    }
  });
  // A power of two, which rounds nothing. With lengths up to 2^41, squares times sizes fit a float.
  scale_ = std::ldexp(1.0, 40 - std::ilogb(std::ranges::max(squares)) / 2);
  Matrix<double> sample(std::min<std::size_t>(blocks.total, 512), origin_.size());
  for (std::size_t row = 0; row < sample.rows(); ++row) {
    centre(row * blocks.total / sample.rows(), sample.row(row));
  }
  axes_ = principal_axes(sample, most_axes - 1);
}

void Panels::project(Slot slot) {
  std::vector<double> point(origin_.size());
  centre(slot, point);
  const double squares = dot(point, point);
  const double error = 1e-14 * point.size();
  const double margin = error * std::sqrt(squares);
  double rest = squares;
  Box& box = boxes_[slot];
  for (std::size_t axis = 0; axis < axes_.rows(); ++axis) {
    const double place = dot(point, axes_.row(axis));
    box.low[axis] = place - margin;
    box.high[axis] = place + margin;
    rest -= place * place;
  }
  // What the axes leave of two centres differs by no less than its length does.
  box.low.back() = std::sqrt(std::max(rest - error * squares, 0.0));
  box.high.back() = std::sqrt(std::max(rest + error * squares, 0.0));
  box.inverse = 1.0 / clusters_.size(slot);
}

Panels::Terms Panels::round(const Panel& panel, std::span<const double> point, float inverse,
                            std::span<float> scratch, std::span<ShortPair> rounded) const {
  const auto [step, norm] = round_difference(point, panel.mean, steps_, scratch, rounded);
  // Before the mean was taken off, each of two centres was rounded to doubles.
  const float shift = 0x3p-53F * panel.mean_norm;
  const float doubt = error_ * norm + shift * (2 * step * steps_ + shift) + underflow;
  return {step, norm - doubt, doubt, inverse};
}

void Panels::store(Panel& panel, std::size_t place, std::span<const double> point) {
  const Box& box = boxes_[panel.slots[place]];
  std::vector<ShortPair> rounded(padded_columns_ / 2);
  std::vector<float> scratch(padded_columns_);
  const Terms terms = round(panel, point, box.inverse, scratch, rounded);
  ShortPair* target = first_pair(panel, place);
  for (std::size_t pair = 0; pair < pairs(); ++pair) {
    target[pair * strip_width] = rounded[pair];
  }
  panel.terms.steps[place] = terms.step;
  panel.terms.norms[place] = terms.norm;
  panel.terms.doubts[place] = terms.doubt;
  panel.terms.inverses[place] = terms.inverse;
  panel.box.enclose(box);
}

void Panels::fill(Panel& panel, std::span<const Slot> slots) {
  if (!panel.strips) {
    panel.strips = hwy::AllocateAligned<ShortPair>(length * pairs());
    if (!panel.strips) {
      throw std::bad_alloc();
    }
    std::fill_n(panel.strips.get(), length * pairs(), ShortPair{});
  }
  panel.slots.assign(slots.begin(), slots.end());
  panel.box = boxes_[slots.front()];
  const auto points = centres(slots);
  panel.mean.assign(padded_columns_, 0);
  const double share = 1.0 / slots.size();
  for (std::size_t place = 0; place < slots.size(); ++place) {
    std::ranges::transform(panel.mean, points.row(place), panel.mean.begin(),
                           [share](double mean, double value) { return mean + share * value; });
  }
  panel.mean_norm = std::sqrt(dot(panel.mean, panel.mean));
  for (std::size_t place = 0; place < slots.size(); ++place) {
    store(panel, place, points.row(place));
  }
}

void Panels::arrange() {
  std::vector<Slot> slots;
  Matrix<double> places(boxes_.size(), most_axes);
  for (Slot slot = 0; slot < boxes_.size(); ++slot) {
    if (clusters_.size(slot) > 0) {
      slots.push_back(slot);
      std::ranges::copy(boxes_[slot].low, places.row(slot).begin());
    }
  }
  // The ranks need not agree on the order, and it is quickly found.
  SoloTeam alone;
  spatial_order(places, slots, {alone, workers_.threads, workers_.stop});
  for (std::size_t position = 0; position < slots.size(); ++position) {
    positions_[slots[position]] = position;
  }
  const Blocks blocks{slots.size(), length};
  panels_.resize(blocks.count());
  parallel_for(blocks.count(), workers_.threads, [&](std::size_t panel) {
    fill(panels_[panel], blocks.part<const Slot>(panel, slots));
  });
}

void Panels::tidy() {
  if (panels_.size() > 4 && clusters_.count() < 0.65 * panels_.size() * length) {
    arrange();
  }
}

void Panels::merged(Slot kept, Slot gone) {
  // The panel's last cluster fills the hole, so that products run over no gaps.
  Panel& panel = panels_[positions_[gone] / length];
  const std::size_t hole = positions_[gone] % length;
  const std::size_t last = panel.slots.size() - 1;
  for (std::size_t pair = 0; pair < pairs(); ++pair) {
    first_pair(panel, hole)[pair * strip_width] = first_pair(panel, last)[pair * strip_width];
  }
  auto& [steps, norms, doubts, inverses] = panel.terms;
  for (auto* terms : {&steps, &norms, &doubts, &inverses}) {
    (*terms)[hole] = (*terms)[last];
  }
  panel.slots[hole] = panel.slots[last];
  positions_[panel.slots[hole]] = positions_[gone];
  panel.slots.pop_back();

  project(kept);
  store(panels_[positions_[kept] / length], positions_[kept] % length, centres({&kept, 1}).row(0));
}

void Panels::screen(std::span<const std::size_t> panels, std::span<const Slot> queries,
                    std::span<Shortlist> lists) const {
  const auto points = centres(queries);
  Matrix<ShortPair> rounded(queries.size(), padded_columns_ / 2);
  Matrix<float> products(queries.size(), length);
  std::vector<float> scratch(padded_columns_);
  std::vector<std::pair<std::size_t, Terms>> near;
  for (const std::size_t number : panels) {
    throw_if_stopped(workers_.stop);
    const Panel& panel = panels_[number];
    near.clear();
    for (std::size_t index = 0; index < queries.size(); ++index) {
      const Box& box = boxes_[queries[index]];
      if (panel.box.may_cost_less(box, lists[index].limit())) {
        near.emplace_back(
            index, round(panel, points.row(index), box.inverse, scratch, rounded.row(near.size())));
      }
    }
    for (std::size_t first = 0; first < panel.slots.size(); first += strip_width) {
      multiply_strip(view(rounded).row_range(0, near.size()).column_range(0, pairs()),
                     first_pair(panel, first), view(products).column_range(first, strip_width));
    }
    for (std::size_t row = 0; row < near.size(); ++row) {
      const auto& [index, terms] = near[row];
      offer(panel, queries[index], terms, products.row(row).first(panel.slots.size()),
            lists[index]);
    }
  }
}

void Panels::offer(const Panel& panel, Slot query, const Terms& own, std::span<float> products,
                   Shortlist& list) {
  std::array<std::uint32_t, length + marked_slack> listed;
  const std::size_t count =
      HWY_DYNAMIC_DISPATCH(floors_within)(products, panel.terms, own, list.limit(), listed.data());
  for (const std::size_t place : std::span(listed).first(count)) {
    if (products[place] <= list.limit() && panel.slots[place] != query) {
      const float doubt =
          (own.doubt + panel.terms.doubts[place]) / (own.inverse + panel.terms.inverses[place]);
      list.offer({products[place], panel.slots[place]}, products[place] + 2 * doubt);
    }
  }
}

}  // namespace gridwalk
#endif
