#include <benchmark/benchmark.h>
#include <fmt/format.h>

#include "tests/support/search.hpp"

namespace gridwalk {
namespace {

constexpr int dimensions = 10;

/// Two bowls, with their lowest points apart.
Attempt evaluated(Proposal proposal, std::int64_t objectives) {
  std::vector<double> losses(objectives);
  for (std::int64_t objective = 0; objective < objectives; ++objective) {
    for (int axis = 0; axis < dimensions; ++axis) {
      losses[objective] += std::pow(proposal.setting.real(fmt::format("x{}", axis)) - objective, 2);
    }
  }
  return {.proposal = std::move(proposal), .losses = losses};
}

/// One suggestion and one result, after so many random trials.
void tpe_suggestion(benchmark::State& state) {
  testing::Search search{.sampler = "tpe", .trials = state.range(0)};
  std::map<std::string, Domain> domains;
  for (int axis = 0; axis < dimensions; ++axis) {
    domains[fmt::format("x{}", axis)] = Range{-5, 5};
  }
  testing::add_model(search, "bowl", domains);
  const Spec spec = search.spec();
  const std::unique_ptr<Learner> learner = make_tpe(spec, search.definition);
  for (const Proposal& proposal : propose(spec, search.definition)) {
    learner->observe(evaluated(proposal, state.range(1)));
  }
  Random random(1);
  for (auto round : state) {
    learner->observe(evaluated(learner->suggest(Random(random.bits())), state.range(1)));
  }
  state.counters["trials"] = static_cast<double>(state.range(0));
  state.counters["objectives"] = static_cast<double>(state.range(1));
}

BENCHMARK(tpe_suggestion)->ArgsProduct({{1'000, 10'000}, {1, 2}})->Iterations(100)->UseRealTime();

}  // namespace
}  // namespace gridwalk
