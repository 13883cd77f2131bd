#pragma once

#include <chrono>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "engine/runtime/failure.hpp"
#include "kernels/core/team.hpp"

namespace gridwalk {

/// How long to sleep before asking MPI again, having waited so long already. MPI's own blocking
/// calls spin, which would take a core from the tasks.
std::chrono::microseconds polling_pause(double seconds_waited);

/// The ranks of this run. With no launcher it is one rank, and MPI is never started.
/// Only the main thread may use it.
class World final : public Team {
 public:
  World();
  ~World() override;

  int rank() const override { return rank_; }
  int size() const override { return size_; }
  std::vector<Bytes> exchange(std::span<const std::byte> mine) override;

  /// As `exchange`, for text.
  std::vector<std::string> gather(std::string_view mine);

  /// Runs a step on all ranks. If it throws on any, all throw the same Failure, even those that
  /// wait in an exchange within the step; so none hangs, and one message tells of it.
  void together(const std::function<void()>& step);

  /// Returns at once. Messages between two ranks keep their order.
  void send(int to, std::string message);

  /// Moves transfers along, and returns a message if one has arrived whole.
  std::optional<std::string> receive();

  /// Whether a message is on its way in or out, which only polling will finish.
  bool is_transferring() const;

  static std::string mpi_version();

 private:
  std::vector<Bytes> exchange(std::span<const std::byte> mine, ExitStatus status);

  struct Transfers;
  std::unique_ptr<Transfers> transfers_;  // Null if MPI was not started.
  int rank_ = 0;
  int size_ = 1;
  bool has_failed_ = false;
};

}  // namespace gridwalk
