#include "kernels/core/parallel.hpp"

#include <atomic>
#include <exception>
#include <mutex>

namespace gridwalk {

void parallel_for(std::size_t count, int threads, const std::function<void(std::size_t)>& body) {
  if (threads <= 1 || count <= 1) {
    for (std::size_t index = 0; index < count; ++index) {
      body(index);
    }
    return;
  }
  std::mutex mutex;
  std::exception_ptr failure;
  std::atomic<std::size_t> failed_index = count;
#pragma omp parallel for schedule(dynamic) num_threads(threads)
  for (std::size_t index = 0; index < count; ++index) {
    if (index > failed_index) {
      continue;
    }
    try {
      body(index);
    } catch (...) {
      const std::scoped_lock lock(mutex);
      if (index < failed_index) {
        failed_index = index;
        failure = std::current_exception();
      }
    }
  }
  if (failure) {
    std::rethrow_exception(failure);
  }
}

}  // namespace gridwalk
