#include "experiments/patterns/describe.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>
#include <utility>

#include <fmt/format.h>

#include "experiments/toolkit/clustering/tables.hpp"
#include "experiments/toolkit/input/cells.hpp"
#include "experiments/toolkit/input/dictionary.hpp"
#include "kernels/cluster/blocks.hpp"
#include "kernels/core/stop.hpp"

namespace gridwalk::patterns {
namespace {

/// The World Health Organization's guideline for a week.
constexpr double guideline_minutes = 150;

/// What was done in one period. All but the days are summed over its weeks that have a record.
struct Habits {
  std::span<const Activity> activities;
  float active_minutes = 0;
  std::uint32_t activity_count = 0;
  std::uint32_t types = 0;  ///< different ones in each week
  std::uint16_t recorded_days = 0;
  std::uint8_t weeks = 0;
  std::uint8_t guideline_weeks = 0;
};

std::span<const Activity> between(std::span<const Activity> activities, int begin, int end) {
  const auto first = std::ranges::lower_bound(activities, begin, {}, &Activity::day);
  return {first, std::find_if(first, activities.end(),
                              [end](const Activity& one) { return one.day >= end; })};
}

Habits habits_in(const Period& period, std::span<const Activity> activities,
                 std::vector<std::uint32_t>& types) {
  Habits habits{between(activities, period.start, period.start + period.length)};
  for (auto day = period.days.begin(); day != period.days.end();) {
    const int monday = monday_of(day->day);
    int recorded = 0;
    double minutes = 0;
    for (; day != period.days.end() && day->day < monday + 7; ++day) {
      recorded += day->is_recorded() ? 1 : 0;
      minutes += day->active_minutes;
    }
    if (recorded == 0) {
      continue;
    }
    types.clear();
    for (const Activity& activity : between(habits.activities, monday, monday + 7)) {
      ++habits.activity_count;
      if (std::ranges::find(types, activity.type) == types.end()) {
        types.push_back(activity.type);
      }
    }
    habits.types += types.size();
    habits.active_minutes += minutes;
    habits.recorded_days += recorded;
    habits.weeks += 1;
    habits.guideline_weeks += minutes >= guideline_minutes ? 1 : 0;
  }
  return habits;
}

std::vector<Habits> habits_of(const Cohort& cohort, std::span<const Period> periods, int threads) {
  std::vector<Habits> habits(periods.size());
  Blocks{periods.size(), 1024}.for_each(threads, [&](auto, std::size_t begin, std::size_t end) {
    std::vector<std::uint32_t> types;
    for (std::size_t row = begin; row < end; ++row) {
      habits[row] = habits_in(periods[row], cohort.people[periods[row].person].activities, types);
    }
  });
  return habits;
}

/// Something that people are sorted by. The last code is for those of whom it is unknown.
struct Trait {
  Texts levels;
  std::vector<std::uint32_t> codes;

  Trait(const std::vector<Person>& people, const auto& level_of) {
    Dictionary names;
    for (const Person& person : people) {
      if (const std::string level = level_of(person); !level.empty()) {
        names.code(level);
      }
    }
    names.sort();
    levels = names.names();
    for (const Person& person : people) {
      codes.push_back(names.code(level_of(person)));
    }
  }
};

double years_of(const Person& person) {
  return parse_number(person.age, DecimalMark::point).value_or(NAN);
}

/// Ages in years are put in decades, and bands stay as they are.
std::string age_band(const Person& person) {
  const double decade = 10 * std::floor(years_of(person) / 10);
  return std::isnan(decade) ? person.age : fmt::format("{}-{}", decade, decade + 9);
}

/// Sums over the rows of one cluster.
struct Tally {
  double days = 0;
  double recorded_days = 0;
  double weeks = 0;
  double activities = 0;
  double types = 0;
  double active_minutes = 0;
  double guideline_weeks = 0;
  double ages = 0;
  double rows_with_age = 0;
  std::int64_t people = 0;
  std::int64_t last_person = -1;

  void add(const Period& period, const Habits& habits, double age) {
    days += period.length;
    recorded_days += habits.recorded_days;
    weeks += habits.weeks;
    activities += habits.activity_count;
    types += habits.types;
    active_minutes += habits.active_minutes;
    guideline_weeks += habits.guideline_weeks;
    ages += std::isnan(age) ? 0 : age;
    rows_with_age += std::isnan(age) ? 0 : 1;
    people += std::exchange(last_person, period.person) != period.person ? 1 : 0;
  }
};

/// One grouping, counted. Each matrix has a column for each cluster.
struct Census {
  std::vector<Tally> clusters;
  Counts by_age;
  Counts by_gender;
  Counts weeks_by_gender;
  Counts guideline_weeks_by_gender;
  Counts by_activity;
};

class Describer {
 public:
  explicit Describer(const Cohort& cohort)
      : cohort_(cohort),
        ages_(cohort.people, age_band),
        genders_(cohort.people, [](const Person& person) { return person.gender; }) {
    std::ranges::transform(cohort.people, std::back_inserter(years_), years_of);
  }

  void add(const Grouping& grouping, std::span<const Habits> habits,
           const PermutationOptions& options) {
    trial_ = grouping.clustering->trial->number;
    const Census census = count(grouping, habits);
    std::ranges::for_each(census.clusters, [&](const Tally& tally) { add_cluster(tally); });
    add_mix(age_table_, "age", "rows", ages_.levels, census.by_age);
    add_mix(activity_table_, "activity_type", "activities", cohort_.activity_types,
            census.by_activity);
    add_genders(census);
    if (genders_.levels.size() > 1) {
      add_tests(grouping, census, options);
    }
  }

  std::vector<Table> finish(Table& clusters) {
    std::ranges::move(cluster_table_.finish().columns, std::back_inserter(clusters.columns));
    return {age_table_.finish(), gender_table_.finish(), test_table_.finish(),
            activity_table_.finish()};
  }

 private:
  Census count(const Grouping& grouping, std::span<const Habits> habits) const {
    const std::size_t k = grouping.clustering->k();
    const Counts by_gender(genders_.levels.size() + 1, k);
    Census census{std::vector<Tally>(k),
                  Counts(ages_.levels.size() + 1, k),
                  by_gender,
                  by_gender,
                  by_gender,
                  Counts(cohort_.activity_types.size(), k)};
    for (std::size_t row = 0; row < habits.size(); ++row) {
      const Period& period = grouping.rows->periods[row];
      const std::size_t cluster = grouping.clustering->partition.labels[row];
      const std::size_t gender = genders_.codes[period.person];
      census.clusters[cluster].add(period, habits[row], years_[period.person]);
      ++census.by_age(ages_.codes[period.person], cluster);
      ++census.by_gender(gender, cluster);
      census.weeks_by_gender(gender, cluster) += habits[row].weeks;
      census.guideline_weeks_by_gender(gender, cluster) += habits[row].guideline_weeks;
      for (const Activity& activity : habits[row].activities) {
        ++census.by_activity(activity.type, cluster);
      }
    }
    return census;
  }

  void add_cluster(const Tally& tally) {
    cluster_table_.row().set("people", tally.people);
    cluster_table_.set("recorded_share", tally.recorded_days / tally.days);
    if (tally.rows_with_age > 0) {
      cluster_table_.set("mean_age", tally.ages / tally.rows_with_age);
    }
    if (!cohort_.activity_types.empty()) {
      cluster_table_.set("activities_per_week", tally.activities / tally.weeks);
      cluster_table_.set("types_per_week", tally.types / tally.weeks);
    }
    if (cohort_.has_active_minutes) {
      cluster_table_.set("active_minutes_per_week", tally.active_minutes / tally.weeks);
      cluster_table_.set("guideline_share", tally.guideline_weeks / tally.weeks);
    }
  }

  /// How each cluster divides among the levels.
  void add_mix(TableBuilder& table, const char* level_column, const char* count_column,
               const Texts& levels, const Counts& counts) const {
    for (std::size_t cluster = 0; cluster < counts.columns(); ++cluster) {
      double total = 0;
      for (std::size_t level = 0; level < levels.size(); ++level) {
        total += counts(level, cluster);
      }
      for (std::size_t level = 0; level < levels.size(); ++level) {
        if (counts(level, cluster) > 0) {
          table.row().set("trial", trial_).set("cluster", whole(cluster));
          table.set(level_column, levels[level]).set(count_column, counts(level, cluster));
          table.set("share", counts(level, cluster) / total);
        }
      }
    }
  }

  /// How each gender divides among the clusters, as in the paper's tables.
  void add_genders(const Census& census) {
    for (std::size_t gender = 0; gender < genders_.levels.size(); ++gender) {
      const auto rows = census.by_gender.row(gender);
      const double total = std::reduce(rows.begin(), rows.end());
      for (std::size_t cluster = 0; cluster < rows.size(); ++cluster) {
        gender_table_.row().set("trial", trial_).set("cluster", whole(cluster));
        gender_table_.set("gender", genders_.levels[gender]).set("rows", rows[cluster]);
        gender_table_.set("share_of_gender", rows[cluster] / total);
        if (cohort_.has_active_minutes) {
          const double met = census.guideline_weeks_by_gender(gender, cluster);
          gender_table_.set("guideline_share", met / census.weeks_by_gender(gender, cluster));
        }
      }
    }
  }

  void add_tests(const Grouping& grouping, const Census& census,
                 const PermutationOptions& options) {
    const std::size_t k = grouping.clustering->k();
    const std::size_t known = genders_.levels.size();
    // The people who have a row and a known gender.
    std::vector<std::uint32_t> groups;
    std::vector<std::uint32_t> places(cohort_.people.size());
    std::int64_t last_person = -1;
    const auto& periods = grouping.rows->periods;
    for (const Period& period : periods) {
      const std::uint32_t gender = genders_.codes[period.person];
      if (gender < known && std::exchange(last_person, period.person) != period.person) {
        places[period.person] = groups.size();
        groups.push_back(gender);
      }
    }
    if (groups.empty()) {
      return;
    }
    Counts people(groups.size(), k);
    for (std::size_t row = 0; row < periods.size(); ++row) {
      if (genders_.codes[periods[row].person] < known) {
        ++people(places[periods[row].person], grouping.clustering->partition.labels[row]);
      }
    }
    Counts by_gender(known, k);
    std::copy_n(census.by_gender.values().begin(), known * k, by_gender.values().begin());
    const Association pearson = chi_squared_test(by_gender);
    const Association permuted = permutation_test(people, groups, options);
    add_test(-1, pearson.overall, permuted.overall);
    for (std::size_t cluster = 0; cluster < k; ++cluster) {
      add_test(cluster, pearson.categories[cluster], permuted.categories[cluster]);
    }
  }

  void add_test(std::int64_t cluster, const TestResult& pearson, const TestResult& permuted) {
    test_table_.row().set("trial", trial_).set("cluster", cluster);
    test_table_.set("chi_squared", pearson.statistic).set("p_permutation", permuted.p);
    test_table_.set("p_chi_squared", pearson.p);
  }

  const Cohort& cohort_;
  Trait ages_;
  Trait genders_;
  std::vector<double> years_;  ///< each person's age, or NaN
  std::int64_t trial_ = 0;
  TableBuilder cluster_table_{"clusters"};
  TableBuilder age_table_{"cluster_ages"};
  TableBuilder gender_table_{"cluster_genders"};
  TableBuilder test_table_{"gender_tests"};
  TableBuilder activity_table_{"cluster_activities"};
};

}  // namespace

std::vector<Table> describe_clusters(const Cohort& cohort, std::span<const Grouping> groupings,
                                     Table& clusters, const PermutationOptions& options) {
  Describer describer(cohort);
  std::map<const Rows*, std::vector<Habits>> habits;
  for (const Grouping& grouping : groupings) {
    throw_if_stopped(options.stop);
    if (!habits.contains(grouping.rows)) {
      habits[grouping.rows] = habits_of(cohort, grouping.rows->periods, options.threads);
    }
    describer.add(grouping, habits[grouping.rows], options);
  }
  return describer.finish(clusters);
}

}  // namespace gridwalk::patterns
