#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "engine/study/table.hpp"
#include "experiments/sedentary/surveys.hpp"
#include "kernels/cluster/mixture.hpp"

namespace gridwalk::sedentary {

/// Clusters of the people who answered the surveys. The same seed gives the same ones.
class SurveyClusters {
 public:
  SurveyClusters(Surveys surveys, std::uint64_t seed);

  const Surveys& surveys() const { return surveys_; }

  /// There are fewer than k if fewer people answered differently.
  Labels by_kmeans(std::size_t k) const;
  Labels by_mixture() const;

  /// Who is in which cluster, how far they agree with the paper's, and the mixture's sizes.
  std::vector<Table> tables(const std::vector<std::size_t>& kmeans_sizes) const;

 private:
  SizedMixture sized_mixture() const;

  Surveys surveys_;
  std::uint64_t seed_;
  std::size_t distinct_people_;
};

}  // namespace gridwalk::sedentary
