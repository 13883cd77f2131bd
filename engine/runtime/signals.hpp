#pragma once

#include <stop_token>
#include <thread>

namespace gridwalk {

/// While it lives, INT, TERM, USR1 and USR2 ask the run to stop, however often they come. So
/// does the end of its Slurm job, shortly before.
class StopSignals {
 public:
  StopSignals();
  ~StopSignals();

  std::stop_token token() const { return source_.get_token(); }

 private:
  std::stop_source source_;
  std::jthread listener_;
};

}  // namespace gridwalk
