#include "kernels/neural/workers.hpp"

#include <algorithm>
#include <atomic>
#include <utility>

#ifdef __x86_64__
#include <pmmintrin.h>
#endif

#include "kernels/core/parallel.hpp"
#include "kernels/core/stop.hpp"

namespace gridwalk {
namespace {

#ifdef __x86_64__
class FlushDenormals {
 public:
  FlushDenormals() { _mm_setcsr(before_ | _MM_FLUSH_ZERO_ON | _MM_DENORMALS_ZERO_ON); }
  ~FlushDenormals() { _mm_setcsr(before_); }
  FlushDenormals(const FlushDenormals&) = delete;
  FlushDenormals& operator=(const FlushDenormals&) = delete;

 private:
  unsigned before_ = _mm_getcsr();
};
#else
struct FlushDenormals {};  // Arm computes with them at full speed.
#endif

std::size_t divide_up(std::size_t count, std::size_t divisor) {
  return (count + divisor - 1) / divisor;
}

}  // namespace

Workers::Workers(int threads, std::stop_token stop)
    : scratch_(std::max(threads, 1)), stop_(std::move(stop)) {}

void Workers::split(std::size_t count, std::size_t longest,
                    const std::function<void(Stretch, Scratch&)>& body) {
  const std::size_t lines = divide_up(count, line_floats);
  const std::size_t threads = std::min(scratch_.size(), lines);
  if (threads == 0) {
    return;
  }
  const std::size_t parts = std::min(lines, divide_up(count, longest * threads) * threads);
  std::atomic<std::size_t> next = 0;
  const auto work = [&](std::size_t thread) {
    [[maybe_unused]] const FlushDenormals flush;
    for (std::size_t part = next++; part < parts; part = next++) {
      throw_if_stopped(stop_);
      const std::size_t first = lines * part / parts * line_floats;
      const std::size_t end = std::min(count, lines * (part + 1) / parts * line_floats);
      body({first, end - first}, scratch_[thread]);
    }
  };
  // A team of another size would make OpenMP end threads and start them again.
  parallel_for(threads == 1 ? 1 : scratch_.size(), static_cast<int>(scratch_.size()),
               std::cref(work));
}

void Workers::for_each_row(const Tensor& tensor, const std::function<void(std::size_t)>& body) {
  split(tensor.rows(), 256, [&](Stretch rows, Scratch&) {
    for (std::size_t row = rows.first; row < rows.end(); ++row) {
      body(row);
    }
  });
}

}  // namespace gridwalk
