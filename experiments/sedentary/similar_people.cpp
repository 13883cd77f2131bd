#include "experiments/sedentary/similar_people.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <set>

#include <fmt/format.h>

#include "engine/study/error.hpp"
#include "experiments/sedentary/problem.hpp"
#include "experiments/toolkit/evaluation/metrics.hpp"
#include "experiments/toolkit/input/cells.hpp"

namespace gridwalk::sedentary {
namespace {

class GroupedProblem final : public NextLevelProblem {
 public:
  GroupedProblem(const SimilarPeople& similar, const Cohort& cohort, Minute width)
      : NextLevelProblem(cohort.people, width), similar_(similar) {
    // A person's own model needs their earlier rows, so no other split can serve.
    own_observations().fixed_split = "time";
    own_observations().is_scored_by_participant = true;
  }

  /// Each fit clusters anew, and so is charged for it.
  std::vector<std::int32_t> groups(const Setting& setting) const override {
    return similar_.groups(setting, observations().participants);
  }

 private:
  const SimilarPeople& similar_;
};

Surveys surveys_of(const Cohort& cohort, const DataOptions& format) {
  if (cohort.surveys.empty()) {
    throw InputError(
        "the part similar_people needs surveys: a folder \"survey\" in StudentLife's layout, or "
        "the files that data.surveys names");
  }
  return read_surveys(cohort.surveys, format);
}

using People = std::vector<std::int64_t>;

struct Hits {
  std::int64_t rows = 0;
  std::int64_t right = 0;

  double accuracy() const { return rows > 0 ? static_cast<double>(right) / rows : NAN; }
};

/// A trial's test rows of all folds, by participant. With no trial there are none.
class HitsByPerson {
 public:
  explicit HitsByPerson(const CompleteTrial* trial) {
    for (std::size_t fold = 0; trial != nullptr && fold < trial->folds.size(); ++fold) {
      for (const ConfusionCell& cell : from_bytes<ConfusionCell>(trial->folds[fold]->details)) {
        hits_[cell.participant].rows += cell.rows;
        hits_[cell.participant].right += cell.truth == cell.prediction ? cell.rows : 0;
      }
    }
  }

  Hits of(const People& people) const {
    Hits sum;
    for (const std::int64_t person : people) {
      if (const auto own = hits_.find(person); own != hits_.end()) {
        sum.rows += own->second.rows;
        sum.right += own->second.right;
      }
    }
    return sum;
  }

 private:
  std::map<std::int64_t, Hits> hits_;
};

const CompleteTrial* find_pooled(std::span<const CompleteTrial> trials, const Trial& grouped) {
  const auto found = std::ranges::find_if(trials, [&](const CompleteTrial& other) {
    Setting wanted = grouped.setting;
    wanted.values["grouping"] = std::string("pooled");
    if (other.trial->setting.has("k")) {
      wanted.values["k"] = other.trial->setting.at("k");
    }
    return other.trial->setting == wanted;
  });
  return found == trials.end() ? nullptr : &*found;
}

const CompleteTrial* find_persistence(std::span<const CompleteTrial> trials, const Trial& grouped) {
  const auto found = std::ranges::find_if(trials, [&](const CompleteTrial& other) {
    return other.trial->target == grouped.target && other.trial->model() == "persistence";
  });
  return found == trials.end() ? nullptr : &*found;
}

/// The participants of the problem at that bucket size.
Texts people_with_rows(const Cohort& cohort, Minute width) {
  Texts names;
  for (const Person& person : cohort.people) {
    if (has_rows(person, width)) {
      names.push_back(person.name);
    }
  }
  return names;
}

void add_scores(TableBuilder& table, std::span<const CompleteTrial> trials,
                const CompleteTrial& complete, const std::vector<std::int32_t>& groups,
                const Texts& names) {
  const Trial& trial = *complete.trial;
  const std::string& grouping = trial.setting.text("grouping");
  const HitsByPerson own(&complete);
  const HitsByPerson pooled(find_pooled(trials, trial));
  const HitsByPerson persistence(find_persistence(trials, trial));
  const auto add = [&](const std::string& group, const People& people) {
    table.row().set("trial", trial.number).set("grouping", grouping).set("group", group);
    table.set("people", std::ssize(people)).set("test_rows", own.of(people).rows);
    table.set("accuracy", own.of(people).accuracy());
    table.set("pooled_accuracy", pooled.of(people).accuracy());
    table.set("gain", own.of(people).accuracy() - pooled.of(people).accuracy());
    table.set("persistence_accuracy", persistence.of(people).accuracy());
  };
  People everybody(names.size());
  std::iota(everybody.begin(), everybody.end(), 0);
  add("all", everybody);
  std::map<std::int32_t, People> members;
  for (std::int64_t person = 0; person < std::ssize(groups); ++person) {
    members[groups[person]].push_back(person);
  }
  for (const auto& [group, people] : members) {
    if (group == no_group) {
      add("no survey", people);
    } else {
      add(grouping == "person" ? names[group] : fmt::format("cluster {}", group), people);
    }
  }
}

}  // namespace

Parameters grouping_parameters() {
  return {{.name = "grouping",
           .fallback = std::string("kmeans"),
           .choices = {"pooled", "kmeans", "mixture", "person"}},
          {.name = "k", .kind = Kind::integer, .fallback = std::int64_t{5}, .least = 1}};
}

SimilarPeople::SimilarPeople(const Cohort& cohort, const DataOptions& format, std::uint64_t seed)
    : cohort_(cohort),
      clusters_(surveys_of(cohort, format), seed),
      notes_(clusters_.surveys().notes) {
  for (const std::string& name : clusters_.surveys().people) {
    respondents_.emplace(plain_name(name), respondents_.size());
  }
  const auto surveyed = std::ranges::count_if(cohort.people, [&](const Person& person) {
    return respondents_.contains(plain_name(person.name));
  });
  if (surveyed == 0) {
    throw InputError(
        fmt::format("{}: nobody in the surveys has activity; their ids look like {}, and the "
                    "activity's like {}",
                    cohort.surveys.front().string(), quote(clusters_.surveys().people.front()),
                    quote(cohort.people.empty() ? "" : cohort.people.front().name)));
  }
  notes_.push_back(fmt::format(
      "Similar people are split in time. Of {} people with activity, {} have no surveys: in place "
      "of a cluster's model they get the pooled one. Clustered but without activity: {}.",
      cohort.people.size(), std::ssize(cohort.people) - surveyed,
      std::ssize(respondents_) - surveyed));
}

std::unique_ptr<Problem> SimilarPeople::problem(Minute width) const {
  return std::make_unique<GroupedProblem>(*this, cohort_, width);
}

std::vector<std::int32_t> SimilarPeople::groups(const Setting& setting, const Texts& people) const {
  const std::string& grouping = setting.text("grouping");
  std::vector<std::int32_t> groups(grouping == "pooled" ? 0 : people.size());
  std::iota(groups.begin(), groups.end(), 0);
  if (grouping == "kmeans" || grouping == "mixture") {
    const Labels labels =
        grouping == "kmeans" ? clusters_.by_kmeans(setting.integer("k")) : clusters_.by_mixture();
    std::ranges::transform(people, groups.begin(), [&](const std::string& name) {
      const auto own = respondents_.find(plain_name(name));
      return own == respondents_.end() ? no_group : static_cast<std::int32_t>(labels[own->second]);
    });
  }
  return groups;
}

std::vector<Table> SimilarPeople::tables(std::span<const CompleteTrial> trials) const {
  TableBuilder scores("group_scores",
                      "Each group's accuracy, beside the pooled model's on the same test rows");
  std::set<std::size_t> kmeans_sizes;
  std::map<Minute, Texts> people_at_width;
  for (const CompleteTrial& complete : trials) {
    const Setting& setting = complete.trial->setting;
    if (!setting.has("grouping")) {
      continue;
    }
    kmeans_sizes.insert(setting.integer("k"));
    const auto width = static_cast<Minute>(setting.integer("bucket_minutes"));
    if (!people_at_width.contains(width)) {
      people_at_width[width] = people_with_rows(cohort_, width);
    }
    const Texts& people = people_at_width[width];
    add_scores(scores, trials, complete, groups(setting, people), people);
  }
  std::vector<Table> tables = clusters_.tables({kmeans_sizes.begin(), kmeans_sizes.end()});
  if (!kmeans_sizes.empty()) {
    tables.insert(tables.begin(), scores.finish());
  }
  return tables;
}

}  // namespace gridwalk::sedentary
