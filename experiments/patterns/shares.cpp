#include "experiments/patterns/shares.hpp"

#include <algorithm>
#include <cstdlib>

#include "experiments/toolkit/clustering/tables.hpp"

namespace gridwalk::patterns {
namespace {

const Grouping* nearest_to(std::span<const Grouping> groupings, std::string_view model,
                           std::string_view period, std::int64_t k) {
  const Grouping* nearest = nullptr;
  const auto gap = [k](const Grouping& grouping) {
    return std::abs(static_cast<std::int64_t>(grouping.clustering->k()) - k);
  };
  for (const Grouping& grouping : groupings) {
    if (grouping.clustering->trial->model() == model && grouping.rows->data.name == period &&
        (nearest == nullptr || gap(grouping) < gap(*nearest))) {
      nearest = &grouping;
    }
  }
  return nearest;
}

/// A week belongs to the year of its first recorded day, which is then sure to be a row too.
std::pair<std::uint32_t, int> person_and_year(const Period& period) {
  return {period.person, year_of(std::ranges::find_if(period.days, &Day::is_recorded)->day)};
}

class Shares {
 public:
  explicit Shares(const Cohort& cohort) : cohort_(cohort) {}

  /// `years` may be null.
  void add(const Grouping& weeks, const Grouping* years) {
    const std::size_t k = weeks.clustering->k();
    const auto& periods = weeks.rows->periods;
    Matrix<double> sums(years != nullptr ? years->clustering->k() : 0, k);
    std::vector<std::size_t> counted(sums.rows());
    for (std::size_t row = 0; row < periods.size();) {
      const auto owner = person_and_year(periods[row]);
      const std::size_t first = row;
      std::vector<std::int64_t> counts(k);
      for (; row < periods.size() && person_and_year(periods[row]) == owner; ++row) {
        ++counts[weeks.clustering->partition.labels[row]];
      }
      const std::int64_t year_cluster = years != nullptr ? cluster_of(*years, owner) : -1;
      for (std::size_t cluster = 0; cluster < k; ++cluster) {
        const double share = static_cast<double>(counts[cluster]) / (row - first);
        if (share > 0) {
          people_.row().set("week_trial", weeks.clustering->trial->number);
          people_.set("participant", cohort_.people[owner.first].name)
              .set("year", whole(owner.second));
          people_.set("year_trial", years != nullptr ? years->clustering->trial->number : -1);
          people_.set("year_cluster", year_cluster).set("week_cluster", whole(cluster));
          people_.set("weeks", counts[cluster]).set("share", share);
        }
        if (years != nullptr) {
          sums(year_cluster, cluster) += share;
        }
      }
      if (years != nullptr) {
        ++counted[year_cluster];
      }
    }
    if (years != nullptr) {
      add_means(weeks, *years, sums, counted);
    }
  }

  std::vector<Table> finish() {
    std::vector<Table> tables;
    tables.push_back(people_.finish());
    tables.push_back(years_.finish());
    return tables;
  }

 private:
  static std::int64_t cluster_of(const Grouping& years, std::pair<std::uint32_t, int> owner) {
    const auto& periods = years.rows->periods;
    const auto year = std::ranges::lower_bound(periods, owner, {}, [](const Period& period) {
      return std::pair(period.person, year_of(period.start));
    });
    return years.clustering->partition.labels[year - periods.begin()];
  }

  void add_means(const Grouping& weeks, const Grouping& years, const Matrix<double>& sums,
                 std::span<const std::size_t> counted) {
    for (std::size_t year_cluster = 0; year_cluster < sums.rows(); ++year_cluster) {
      for (std::size_t cluster = 0; cluster < sums.columns(); ++cluster) {
        years_.row().set("year_trial", years.clustering->trial->number);
        years_.set("week_trial", weeks.clustering->trial->number);
        years_.set("year_cluster", whole(year_cluster)).set("week_cluster", whole(cluster));
        years_.set("years", whole(counted[year_cluster]));
        years_.set("mean_share", sums(year_cluster, cluster) / counted[year_cluster]);
      }
    }
  }

  const Cohort& cohort_;
  TableBuilder people_{"person_shares"};
  TableBuilder years_{"year_shares"};
};

}  // namespace

std::vector<Table> share_tables(const Cohort& cohort, std::span<const Grouping> groupings) {
  Shares shares(cohort);
  for (const char* model : {"ward", "kmeans"}) {
    if (const Grouping* weeks = nearest_to(groupings, model, "week", 6)) {
      shares.add(*weeks, nearest_to(groupings, model, "year", 7));
    }
  }
  return shares.finish();
}

}  // namespace gridwalk::patterns
