#include "engine/search/elite.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace gridwalk {
namespace {

using Member = Elite::Member;

/// A member comes before all that it dominates.
bool sorts_before(const Member& one, const Member& other) {
  if (one.last_rung != other.last_rung) {
    return !one.last_rung || (other.last_rung && *one.last_rung > *other.last_rung);
  }
  return one.losses < other.losses;
}

/// Given that `one` does not sort after `other`. A copy counts as dominated: it adds nothing.
bool dominates(const Member& one, const Member& other) {
  return one.last_rung != other.last_rung ||
         std::ranges::equal(one.losses, other.losses, std::less_equal());
}

/// The sum, over the objectives, of the gap between each member's two neighbours.
std::vector<double> crowding_distances(const std::vector<Member>& front) {
  std::vector<double> distances(front.size());
  std::vector<std::size_t> order(front.size());
  for (std::size_t objective = 0; objective < front.front().losses.size(); ++objective) {
    const auto loss = [&](std::size_t index) { return front[index].losses[objective]; };
    std::iota(order.begin(), order.end(), 0);
    std::ranges::sort(order, {}, [&](std::size_t index) { return std::pair(loss(index), index); });
    const double extent = loss(order.back()) - loss(order.front());
    if (!(extent > 0)) {
      continue;
    }
    distances[order.front()] = distances[order.back()] = HUGE_VAL;
    for (std::size_t place = 1; place + 1 < order.size() && std::isfinite(extent); ++place) {
      distances[order[place]] += (loss(order[place + 1]) - loss(order[place - 1])) / extent;
    }
  }
  return distances;
}

}  // namespace

void Elite::add(const Attempt& attempt, std::size_t family, Point point) {
  Member member{.family = family, .point = std::move(point)};
  if (attempt.ending == Ending::complete) {
    member.losses = attempt.losses;
  } else if (attempt.ending == Ending::pruned && !attempt.curve.empty()) {
    member.last_rung = attempt.curve.rbegin()->first;
    member.losses = {attempt.curve.rbegin()->second};
  }
  if (member.losses.empty() || member.losses.front() == HUGE_VAL) {
    return;
  }
  ++entered_;
  has_several_objectives_ = has_several_objectives_ || member.losses.size() > 1;
  members_.insert(members_.begin(), std::move(member));
  sort_into_fronts();
  members_.resize(std::min(members_.size(), capacity_));
}

std::span<const Member> Elite::best(std::size_t count) const {
  return std::span(members_).first(std::min(count, members_.size()));
}

void Elite::sort_into_fronts() {
  std::ranges::stable_sort(members_, sorts_before);
  if (!has_several_objectives_) {
    for (std::size_t rank = 0; rank < members_.size(); ++rank) {
      members_[rank].rank = rank;
    }
    return;
  }
  std::vector<std::vector<Member>> fronts;
  for (Member& member : members_) {
    // If one of a front dominates it, so does one of each earlier front.
    const auto home = std::ranges::partition_point(fronts, [&](const std::vector<Member>& front) {
      return std::any_of(front.rbegin(), front.rend(),
                         [&](const Member& rival) { return dominates(rival, member); });
    });
    (home == fronts.end() ? fronts.emplace_back() : *home).push_back(std::move(member));
  }
  members_.clear();
  for (std::vector<Member>& front : fronts) {
    const std::vector<double> distances = crowding_distances(front);
    std::vector<std::size_t> order(front.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::sort(order, {},
                      [&](std::size_t index) { return std::pair(-distances[index], index); });
    const std::size_t rank = members_.size();
    for (const std::size_t index : order) {
      members_.emplace_back(std::move(front[index])).rank = rank;
    }
  }
}

}  // namespace gridwalk
