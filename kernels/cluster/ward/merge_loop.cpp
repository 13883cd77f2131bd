#include "kernels/cluster/ward/merge_loop.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <deque>
#include <utility>

#include "kernels/core/stop.hpp"

namespace gridwalk {
namespace {

/// Ward's criterion is reducible: a union is never nearer to a third cluster than the nearer of its
/// parts was (Bruynooghe 1978). So two clusters that are each other's nearest may merge at once, in
/// any order, and a cluster's nearest neighbour stays so until that neighbour merges.
///
/// The loop follows many chains of nearest neighbours side by side, in rounds. It searches for a
/// cluster when a chain leads to it, and fills the round with those never searched. A round costs
/// time only for the clusters it touches. Every rank runs the same loop; only the searches are
/// shared.
class MergeLoop {
 public:
  MergeLoop(Clusters& clusters, NeighbourSearch& search, const Workers& workers,
            std::vector<Join>& joins)
      : clusters_(clusters),
        search_(search),
        workers_(workers),
        joins_(joins),
        links_(clusters.slots()),
        marks_(clusters.slots() / 64 + 1) {
    for (Slot slot = 0; slot < links_.size(); ++slot) {
      queue_.push_back(slot);
    }
  }

  void run() {
    std::vector<Slot> round;
    while (clusters_.count() > 1) {
      throw_if_stopped(workers_.stop);
      fill_round();
      sort_round();
      round.swap(due_);
      due_.clear();
      find_neighbours(round);
      link_all(round);
      follow_all(round);
    }
  }

 private:
  static constexpr std::size_t look_ahead = 16;

  enum class State : std::uint8_t {
    idle,    ///< its neighbour is unknown, and no other cluster waits for it
    due,     ///< to be searched in the next round
    linked,  ///< its neighbour is known
    paired,  ///< it merges in this round, or has given up its slot
  };

  struct Link {
    double cost = 0;
    Slot neighbour = no_slot;
    /// The clusters whose neighbour this is form a list.
    Slot first_follower = no_slot;
    Slot next_follower = no_slot;
    std::uint32_t last_join = no_slot;
    State state = State::idle;
  };

  void wake(Slot slot) {
    if (links_[slot].state == State::idle) {
      links_[slot].state = State::due;
      due_.push_back(slot);
    }
  }

  /// Small rounds waste fewer searches on neighbours that are about to merge, and large ones keep
  /// more cores busy. The size may not depend on the cores, or rounding could change the tree.
  void fill_round() {
    const std::size_t size = std::max<std::size_t>(clusters_.count() / 16, 512);
    while (due_.size() < size && !queue_.empty()) {
      wake(queue_.front());
      queue_.pop_front();
    }
  }

  /// Slots that follow each other lie close together, so their searches read the same memory.
  void sort_round() {
    if (due_.size() < marks_.size() / 16) {
      std::ranges::sort(due_);
      return;
    }
    for (const Slot slot : due_) {
      marks_[slot / 64] |= std::uint64_t{1} << (slot % 64);
    }
    due_.clear();
    for (std::size_t word = 0; word < marks_.size(); ++word) {
      for (auto bits = std::exchange(marks_[word], 0); bits != 0; bits &= bits - 1) {
        due_.push_back(64 * word + std::countr_zero(bits));
      }
    }
  }

  void find_neighbours(std::span<const Slot> round) {
    search_.start_round();
    found_.resize(round.size());
    const std::uint32_t ranks = workers_.team.size();
    if (ranks == 1 || round.size() < search_.least_shared()) {
      search_.find(round, found_);
      return;
    }
    // A slot always goes to the same rank, which may remember its last search.
    const std::uint32_t run_length = search_.run_length();
    const int rank = workers_.team.rank();
    std::vector<int> owners(round.size());
    std::vector<Slot> mine;
    for (std::size_t index = 0; index < round.size(); ++index) {
      owners[index] = static_cast<int>(round[index] / run_length % ranks);
      if (owners[index] == rank) {
        mine.push_back(round[index]);
      }
    }
    std::vector<Neighbour> answers(mine.size());
    search_.find(mine, answers);
    workers_.gather<Neighbour>(answers, owners, found_);
  }

  // These loops run on one thread of every rank, and would mostly wait for memory.
  void link_all(std::span<const Slot> round) {
    for (std::size_t index = 0; index < round.size(); ++index) {
      const std::size_t ahead = std::min(index + look_ahead, round.size() - 1);
      __builtin_prefetch(&links_[round[ahead]]);
      __builtin_prefetch(&links_[found_[ahead].slot]);
      link(round[index], found_[index]);
    }
  }

  void follow_all(std::span<const Slot> round) {
    for (std::size_t index = 0; index < round.size(); ++index) {
      const std::size_t ahead = std::min(index + look_ahead, round.size() - 1);
      __builtin_prefetch(&links_[round[ahead]]);
      __builtin_prefetch(&links_[found_[ahead].slot]);
      follow(round[index]);
    }
    for (std::size_t index = 0; index < pairs_.size(); ++index) {
      for (const Slot slot : pairs_[std::min(index + look_ahead, pairs_.size() - 1)]) {
        clusters_.prefetch(slot);
        search_.prefetch(slot);
        __builtin_prefetch(&links_[slot]);
      }
      for (const Slot slot : pairs_[std::min(index + look_ahead / 2, pairs_.size() - 1)]) {
        prefetch_linked(links_[slot]);
      }
      merge(pairs_[index][0], pairs_[index][1]);
    }
    pairs_.clear();
  }

  [[gnu::always_inline]] void prefetch_linked(const Link& link) const {
    __builtin_prefetch(joins_.data() + (link.last_join != no_slot ? link.last_join : 0));
    __builtin_prefetch(&links_[link.first_follower != no_slot ? link.first_follower : 0]);
  }

  void link(Slot slot, const Neighbour& nearest) {
    Link& link = links_[slot];
    link.cost = nearest.cost;
    link.neighbour = nearest.slot;
    link.next_follower = std::exchange(links_[nearest.slot].first_follower, slot);
    link.state = State::linked;
  }

  void unlink(Slot slot) {
    Slot* place = &links_[links_[slot].neighbour].first_follower;
    while (*place != slot) {
      place = &links_[*place].next_follower;
    }
    *place = links_[slot].next_follower;
  }

  /// Takes one step along the chain from a cluster that was just searched.
  void follow(Slot slot) {
    const Link& link = links_[slot];
    if (link.state != State::linked) {
      return;
    }
    const Link& next = links_[link.neighbour];
    if (next.state != State::linked) {
      wake(link.neighbour);
    } else if (next.neighbour == slot) {
      pair_off(slot, link.neighbour);
    } else if (link.cost <= next.cost &&
               Neighbour{link.cost, clusters_.first_row(slot)} <
                   Neighbour{next.cost, clusters_.first_row(next.neighbour)}) {
      // Rounding has made a union a hair nearer than its parts. Left so, the chain could loop.
      unlink(link.neighbour);
      pair_off(slot, link.neighbour);
    }
  }

  void pair_off(Slot a, Slot b) {
    links_[a].state = links_[b].state = State::paired;
    pairs_.push_back({a, b});
  }

  void merge(Slot kept, Slot gone) {
    record(kept, gone);
    // The larger part stays, since its centre moves less. Which was found first must not matter.
    if (std::pair(clusters_.size(kept), clusters_.first_row(gone)) <
        std::pair(clusters_.size(gone), clusters_.first_row(kept))) {
      std::swap(kept, gone);
    }
    clusters_.merge(kept, gone);
    search_.merged(kept, gone);
    links_[kept].last_join = joins_.size() - 1;
    links_[kept].state = State::idle;
    queue_.push_back(kept);
    release_followers(kept);
    release_followers(gone);
  }

  void record(Slot a, Slot b) {
    Join join{links_[a].cost, std::min(clusters_.first_row(a), clusters_.first_row(b)),
              std::max(clusters_.first_row(a), clusters_.first_row(b))};
    for (const auto earlier : {links_[a].last_join, links_[b].last_join}) {
      // Rounding may not sort a join before one that made its parts.
      if (earlier != no_slot && join < joins_[earlier]) {
        join.cost = std::nextafter(joins_[earlier].cost, HUGE_VAL);
      }
    }
    joins_.push_back(join);
  }

  /// Those that pointed at a merged cluster get a new search only once a chain leads to them. If
  /// all clusters are equally far apart, all point at the same one, and searching for them after
  /// each merge would take cubic time.
  void release_followers(Slot merged) {
    for (Slot slot = std::exchange(links_[merged].first_follower, no_slot); slot != no_slot;
         slot = links_[slot].next_follower) {
      Link& link = links_[slot];
      if (link.state != State::linked) {
        continue;
      }
      link.state = State::idle;
      if (link.first_follower != no_slot) {
        wake(slot);
      }
    }
  }

  Clusters& clusters_;
  NeighbourSearch& search_;
  const Workers& workers_;
  std::vector<Join>& joins_;
  std::vector<Link> links_;
  std::vector<std::uint64_t> marks_;  ///< a bit for each slot, to sort by
  std::deque<Slot> queue_;
  std::vector<Slot> due_;
  std::vector<Neighbour> found_;
  std::vector<std::array<Slot, 2>> pairs_;
};

}  // namespace

void merge_all(Clusters& clusters, NeighbourSearch& search, const Workers& workers,
               std::vector<Join>& joins) {
  MergeLoop(clusters, search, workers, joins).run();
}

}  // namespace gridwalk
