#pragma once

#include <barrier>
#include <functional>
#include <thread>
#include <vector>

#include "kernels/core/team.hpp"

namespace gridwalk::testing {

/// Runs `body` on `ranks` threads that stand in for the ranks of one team.
inline void on_thread_team(int ranks, const std::function<void(Team&)>& body) {
  class Member final : public Team {
   public:
    Member(int rank, std::vector<Bytes>& posts, std::barrier<>& barrier)
        : rank_(rank), posts_(posts), barrier_(barrier) {}

    int rank() const override { return rank_; }
    int size() const override { return static_cast<int>(posts_.size()); }
    std::vector<Bytes> exchange(std::span<const std::byte> mine) override {
      posts_[rank_].assign(mine.begin(), mine.end());
      barrier_.arrive_and_wait();
      auto all = posts_;
      barrier_.arrive_and_wait();
      return all;
    }

   private:
    int rank_;
    std::vector<Bytes>& posts_;
    std::barrier<>& barrier_;
  };

  std::vector<Bytes> posts(ranks);
  std::barrier barrier(ranks);
  std::vector<std::jthread> threads(ranks);
  for (int rank = 0; rank < ranks; ++rank) {
    threads[rank] = std::jthread([&, rank] {
      Member member(rank, posts, barrier);
      body(member);
    });
  }
}

}  // namespace gridwalk::testing
