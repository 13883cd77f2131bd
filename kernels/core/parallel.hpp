#pragma once

#include <cstddef>
#include <functional>

namespace gridwalk {

/// Calls `body` for each index in [0, count) on `threads` OpenMP threads, handed out one by one.
/// If calls throw, the exception of the lowest index comes out, so an error message does not
/// depend on the number of threads.
void parallel_for(std::size_t count, int threads, const std::function<void(std::size_t)>& body);

}  // namespace gridwalk
