#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "kernels/core/bytes.hpp"

namespace gridwalk {

/// The ranks that work on one thing together. It keeps MPI out of the kernels.
class Team {
 public:
  virtual ~Team() = default;

  virtual int rank() const = 0;
  virtual int size() const = 0;

  /// Gives every rank what each rank passed, in rank order. All ranks call it, from their main
  /// thread, the same number of times. If one of them has failed or stopped, it throws on the rest.
  virtual std::vector<Bytes> exchange(std::span<const std::byte> mine) = 0;
};

class SoloTeam final : public Team {
 public:
  int rank() const override { return 0; }
  int size() const override { return 1; }
  std::vector<Bytes> exchange(std::span<const std::byte> mine) override { return {to_bytes(mine)}; }
};

}  // namespace gridwalk
