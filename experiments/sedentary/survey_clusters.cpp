#include "experiments/sedentary/survey_clusters.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include <fmt/format.h>

#include "experiments/toolkit/input/cells.hpp"
#include "kernels/cluster/kmeans.hpp"
#include "kernels/stats/agreement.hpp"

namespace gridwalk::sedentary {
namespace {

/// The paper tries as many for k-means.
constexpr std::size_t largest_mixture = 10;
/// What rounding to a five-point scale from 0 to 1 hides: the variance of a uniform step.
constexpr double rounding_variance = 0.25 * 0.25 / 12;
/// Few people with many items leave k-means many local optima.
constexpr int kmeans_restarts = 100;

/// StudentLife's numbers of the people in each cluster.
using Members = std::vector<std::vector<int>>;

/// From He and Agu's section "Groups of Similar Subjects".
Members published(bool by_mixture) {
  if (by_mixture) {
    return {{2, 3, 4, 7, 9, 12, 13, 16, 19, 22, 27, 34, 35, 39, 45, 51, 56, 57, 58},
            {10, 17, 18, 23, 24, 31, 33, 52},
            {0, 1, 5, 8, 14, 15, 20, 30, 32, 36, 42, 43, 44, 46, 47, 49, 50, 53, 59}};
  }
  return {{3, 4, 7, 12, 13, 16, 19, 22, 27, 39, 45, 51, 10, 31, 0, 1, 8, 15, 46, 53, 59},
          {17},
          {18, 23, 24, 33, 52},
          {5, 14, 30, 47},
          {2, 9, 34, 35, 56, 57, 58, 20, 32, 36, 42, 43, 44, 49, 50}};
}

/// Empty unless these are the paper's very people: others may well have some of the same ids.
Labels published_labels(const Texts& people, bool by_mixture) {
  std::map<std::string, std::uint32_t> cluster_of;
  for (std::uint32_t cluster = 0; const std::vector<int>& members : published(by_mixture)) {
    for (const int number : members) {
      cluster_of[fmt::format("u{:02}", number)] = cluster;
    }
    ++cluster;
  }
  Labels labels;
  for (const std::string& person : people) {
    if (const auto listed = cluster_of.find(plain_name(person)); listed != cluster_of.end()) {
      labels.push_back(listed->second);
    }
  }
  return labels.size() == people.size() && labels.size() == cluster_of.size() ? labels : Labels();
}

std::size_t count_distinct(const Matrix<double>& answers) {
  std::set<std::vector<double>> distinct;
  for (std::size_t person = 0; person < answers.rows(); ++person) {
    distinct.emplace(answers.row(person).begin(), answers.row(person).end());
  }
  return distinct.size();
}

Table sizes_table(const SizedMixture& sized) {
  TableBuilder table("mixture_sizes", "Log-likelihood and BIC of the mixture at each size");
  for (std::size_t index = 0; index < sized.bics.size(); ++index) {
    table.row().set("components", static_cast<std::int64_t>(index + 1));
    table.set("log_likelihood", sized.log_likelihoods[index]).set("bic", sized.bics[index]);
    table.set("chosen", index + 1 == sized.best.components.weights.size());
  }
  return table.finish();
}

}  // namespace

SurveyClusters::SurveyClusters(Surveys surveys, std::uint64_t seed)
    : surveys_(std::move(surveys)),
      seed_(seed),
      distinct_people_(count_distinct(surveys_.answers)) {}

Labels SurveyClusters::by_kmeans(std::size_t k) const {
  const KMeansOptions options{.restarts = kmeans_restarts, .seed = seed_};
  return kmeans(surveys_.answers, std::min(k, distinct_people_), options).partition.labels;
}

SizedMixture SurveyClusters::sized_mixture() const {
  return size_mixture(surveys_.answers, std::min(largest_mixture, distinct_people_),
                      {.variance_floor = rounding_variance, .seed = seed_});
}

Labels SurveyClusters::by_mixture() const {
  return sized_mixture().best.labels;
}

std::vector<Table> SurveyClusters::tables(const std::vector<std::size_t>& kmeans_sizes) const {
  TableBuilder clusterings("clusterings", "Sizes of the clusters, and agreement with the paper's");
  Table members{"cluster_members", {{"participant", surveys_.people}}, "Each person's clusters"};
  const auto add = [&](const std::string& name, const Labels& labels, bool is_mixture) {
    Integers sizes(std::ranges::max(labels) + 1);
    for (const std::uint32_t label : labels) {
      ++sizes[label];
    }
    const Labels theirs = published_labels(surveys_.people, is_mixture);
    clusterings.row().set("clustering", name).set("people", std::ssize(labels));
    clusterings.set("clusters", std::ssize(sizes) - std::ranges::count(sizes, 0));
    clusterings.set("sizes", sizes);
    clusterings.set(
        "adjusted_rand_with_paper",
        theirs.empty() ? NAN : agreement(contingency(labels, theirs)).adjusted_rand_index);
    members.columns.push_back({name, Integers(labels.begin(), labels.end())});
  };
  for (const std::size_t k : kmeans_sizes) {
    add(fmt::format("kmeans_{}", k), by_kmeans(k), false);
  }
  const SizedMixture sized = sized_mixture();
  add("mixture", sized.best.labels, true);
  return {clusterings.finish(), std::move(members), sizes_table(sized)};
}

}  // namespace gridwalk::sedentary
