#pragma once

#include <cstring>
#include <span>
#include <stop_token>
#include <vector>

#include "kernels/core/team.hpp"

namespace gridwalk {

/// The ranks and threads that build one tree.
struct Workers {
  Team& team;
  int threads;
  std::stop_token stop;

  /// Fills `all` on every rank. Item i comes from rank owners[i], which passes its items in order.
  template <class T>
  void gather(std::span<const T> mine, std::span<const int> owners, std::span<T> all) const {
    const auto parts = team.exchange(std::as_bytes(mine));
    std::vector<std::size_t> taken(parts.size());
    for (std::size_t index = 0; index < all.size(); ++index) {
      const int owner = owners[index];
      std::memcpy(&all[index], &parts[owner][sizeof(T) * taken[owner]++], sizeof(T));
    }
  }
};

}  // namespace gridwalk
