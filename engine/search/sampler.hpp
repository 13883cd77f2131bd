#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "engine/study/study.hpp"
#include "kernels/core/random.hpp"

namespace gridwalk {

struct Proposal {
  std::string block;
  Setting setting;
};

enum class Ending { complete, pruned, failed };

/// A finished trial, as samplers and pruners see it.
struct Attempt {
  Proposal proposal;
  Ending ending = Ending::complete;
  /// If complete, one for each objective. Lower is better, and none is NaN.
  std::vector<double> losses;
  /// The first objective's loss at each rung that its first fold reached.
  RungLosses curve;
};

/// A sampler that learns. What it suggests depends on the attempts it was shown and the stream
/// alone, so a replay makes the same suggestions.
class Learner {
 public:
  virtual ~Learner() = default;

  /// Attempts come in the order in which they were suggested, `search.lag` suggestions late.
  virtual void observe(const Attempt& attempt) = 0;

  /// The search asks again, with another stream, if it has tried this setting before.
  virtual Proposal suggest(const Random& random) = 0;
};

/// A way to choose settings from a spec's blocks. Asking it for more keeps those that it gave.
struct Sampler {
  std::string name;
  /// All the settings or, for a sampler that learns, some like them, from which `plan` estimates.
  std::vector<Proposal> (*propose)(const Spec&, const StudyDefinition&);
  /// Null unless it learns. The spec and the definition outlive the learner.
  std::unique_ptr<Learner> (*make_learner)(const Spec&, const StudyDefinition&) = nullptr;
};

const std::vector<Sampler>& samplers();
const Sampler& find_sampler(std::string_view name);

/// Every combination of each block's choices, with `draws` draws from its ranges for each.
std::vector<Proposal> propose_grid(const Spec& spec, const StudyDefinition& study);

/// `search.trials` different settings, from the blocks in turn; fewer if the space runs out.
std::vector<Proposal> propose_random(const Spec& spec, const StudyDefinition& study);

/// The multivariate tree-structured Parzen estimator (Bergstra, Bardenet, Bengio and Kégl 2011;
/// Falkner, Klein and Hutter 2018).
std::unique_ptr<Learner> make_tpe(const Spec& spec, const StudyDefinition& study);

/// NSGA-II (Deb, Pratap, Agarwal and Meyarivan 2002).
std::unique_ptr<Learner> make_evolution(const Spec& spec, const StudyDefinition& study);

}  // namespace gridwalk
