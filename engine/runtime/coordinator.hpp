#pragma once

#include <stop_token>
#include <vector>

#include "engine/runtime/agenda.hpp"
#include "engine/runtime/scheduler.hpp"
#include "engine/runtime/worker_pool.hpp"
#include "engine/runtime/world.hpp"

namespace gridwalk {

/// Rank 0's loop: hands out the agenda's tasks, to its own pool too, and records their results,
/// until all are done, time is up or a rank is told to stop. However it ends, it halts the other
/// ranks. Returns the share of the cores' time that went to tasks.
double coordinate(World& world, WorkerPool& pool, Agenda& agenda, std::vector<Capacity> ranks,
                  const Crashes& crashes, const std::stop_token& stop);

/// Every other rank's loop: runs what it is sent, until the coordinator halts it.
void work_for_coordinator(World& world, WorkerPool& pool, const std::stop_token& stop);

}  // namespace gridwalk
