#include "experiments/sedentary/characterisation.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <set>
#include <utility>

#include <fmt/format.h>

#include "experiments/sedentary/contexts.hpp"
#include "experiments/sedentary/descriptions.hpp"
#include "experiments/toolkit/input/table.hpp"
#include "kernels/core/parallel.hpp"
#include "kernels/stats/correlation.hpp"

namespace gridwalk::sedentary {
namespace {

/// The paper's window wherever it names no other.
constexpr Minute bucket_minutes = 20;
constexpr std::uint32_t very_sedentary = 2;
/// With fewer, resampling them gives intervals that are clearly too narrow.
constexpr std::size_t enough_people = 20;

constexpr Role place_role{"place", "place location building ssid name"};
constexpr Role place_type_role{"type", "type place_type category"};

using LogOf = std::function<const CategoryLog&(const Person&)>;

struct Context {
  std::string name;
  std::function<Categories(const Person&, const Buckets&)> values;
  /// Optional. Gives a value another name, which several may share.
  std::function<std::string(const std::string&)> rename;
  /// Where the values come from, if from a log of names.
  LogOf log;
};

Context commonest_in(std::string name, const LogOf& log) {
  const auto values = [log](const Person& person, const Buckets& buckets) {
    return majors(log(person), buckets);
  };
  return {.name = std::move(name), .values = values, .log = log};
}

std::vector<Context> sensed_contexts() {
  const auto sensor = [](CategoryLog Sensors::* log) {
    return [log](const Person& person) -> const CategoryLog& { return *person.sensors.*log; };
  };
  return {commonest_in("place", sensor(&Sensors::places)),
          commonest_in("sound", sensor(&Sensors::audio)),
          {"light",
           [](const Person& person, const Buckets& buckets) {
             return touched(person.sensors->whole_dark, buckets);
           },
           [](const std::string& is_dark) { return is_dark == "yes" ? "dark" : "bright"; }},
          commonest_in("app_category", sensor(&Sensors::app_categories))};
}

/// Those of an activity table that are categories.
std::vector<Context> own_contexts(const Person& anybody) {
  std::vector<Context> contexts;
  for (std::size_t index = 0; const OwnContext& own : anybody.own_contexts) {
    const auto log = [index](const Person& person) -> const CategoryLog& {
      return std::get<CategoryLog>(person.own_contexts[index].log);
    };
    if (std::holds_alternative<CategoryLog>(own.log)) {
      contexts.push_back(commonest_in(own.name, log));
    }
    ++index;
  }
  return contexts;
}

std::vector<Context> contexts_of(const Person& anybody, const PlaceTypes& types) {
  std::vector<Context> contexts = anybody.sensors ? sensed_contexts() : own_contexts(anybody);
  const auto place = std::ranges::find_if(contexts, [](const Context& context) {
    return plain_name(context.name) == "place" || plain_name(context.name) == "location";
  });
  if (place != contexts.end() && !types.empty()) {
    const auto type_of = [&types](const std::string& name) {
      const auto listed = types.find(plain_name(name));
      return listed == types.end() ? "unknown" : listed->second;
    };
    contexts.insert(place + 1, {"place_type", place->values, type_of, place->log});
  }
  return contexts;
}

/// A person's buckets that have a level.
struct Rated {
  std::vector<RatedBucket> levels;
  Buckets buckets{.width = bucket_minutes};
};

/// How sedentary the buckets with one value of a context are.
struct Finding {
  std::string value;
  std::int64_t people = 0;
  std::array<std::int64_t, missing_level> buckets_of_level{};
  double sum_of_shares = 0;
  Correlation with_level;
  Correlation with_very_sedentary;

  std::int64_t buckets() const {
    return buckets_of_level[0] + buckets_of_level[1] + buckets_of_level[2];
  }
};

/// Over the buckets in which the context is known.
std::vector<Finding> examine(const Context& context, const std::vector<Person>& people,
                             const std::vector<Rated>& rated, const ResamplingOptions& resampling) {
  Dictionary logged;
  Dictionary renamed;
  std::vector<std::uint32_t> renamed_code;
  std::vector<Finding> findings;
  std::vector<std::size_t> last_person;
  std::vector<CategorisedValue> levels;
  std::vector<CategorisedValue> flags;
  for (std::uint32_t person = 0; person < people.size(); ++person) {
    const Categories values = context.values(people[person], rated[person].buckets);
    for (std::size_t index = 0; index < values.size(); ++index) {
      if (values[index].empty()) {
        continue;
      }
      const std::uint32_t as_logged = logged.code(values[index]);
      if (as_logged == renamed_code.size()) {
        const std::string& name = logged.names().back();
        renamed_code.push_back(renamed.code(context.rename ? context.rename(name) : name));
        findings.resize(renamed.size());
        last_person.resize(renamed.size(), people.size());
      }
      const std::uint32_t code = renamed_code[as_logged];
      const RatedBucket& bucket = rated[person].levels[index];
      findings[code].people += std::exchange(last_person[code], person) != person ? 1 : 0;
      ++findings[code].buckets_of_level[bucket.level];
      findings[code].sum_of_shares += bucket.still_share;
      levels.push_back({person, code, bucket.still_share});
      flags.push_back({person, code, bucket.level == very_sedentary ? 1.0 : 0.0});
    }
  }
  const auto with_level = correlate_categories(levels, findings.size(), resampling);
  const auto with_flag = correlate_categories(flags, findings.size(), resampling);
  for (std::size_t code = 0; code < findings.size(); ++code) {
    findings[code].value = renamed.names()[code];
    findings[code].with_level = with_level[code];
    findings[code].with_very_sedentary = with_flag[code];
  }
  return findings;
}

void add_counts(TableBuilder& table, const Context& context, std::vector<Finding>& findings) {
  std::ranges::sort(findings, {}, [](const Finding& finding) {
    return std::pair(-finding.buckets_of_level[very_sedentary], std::string_view(finding.value));
  });
  for (const Finding& finding : findings) {
    table.row().set("context", context.name).set("value", finding.value);
    table.set("people", finding.people).set("buckets", finding.buckets());
    for (std::size_t level = 0; level < missing_level; ++level) {
      table.set(level_names[level], finding.buckets_of_level[level]);
    }
    table.set("mean_level", finding.sum_of_shares / finding.buckets());
  }
}

void add_correlations(TableBuilder& table, const Context& context, std::vector<Finding>& findings,
                      const std::string& outcome, Correlation Finding::* member) {
  std::int64_t buckets = 0;
  for (const Finding& finding : findings) {
    buckets += finding.buckets();
  }
  std::ranges::stable_sort(findings, {}, [&](const Finding& finding) {
    return std::isnan((finding.*member).r) ? HUGE_VAL : -(finding.*member).r;
  });
  for (const Finding& finding : findings) {
    const Correlation& correlation = finding.*member;
    table.row().set("context", context.name).set("value", finding.value).set("outcome", outcome);
    table.set("n", buckets).set("people", finding.people).set("r", correlation.r);
    table.set("low", correlation.of_items.low).set("high", correlation.of_items.high);
    table.set("people_low", correlation.of_people.low);
    table.set("people_high", correlation.of_people.high);
  }
}

}  // namespace

Characterisation::Characterisation(const Cohort& cohort, const DataOptions& format,
                                   std::uint64_t seed)
    : cohort_(cohort), seed_(seed) {
  if (std::ranges::all_of(cohort.people, [](const Person& person) {
        return std::ranges::all_of(person.activity.tallies, [](const Tally& tally) {
          return tally.code == unknown_activity;
        });
      })) {
    throw InputError(fmt::format("{}: nobody has a sample of known activity to characterise",
                                 format.paths.front().string()));
  }
  for (const std::filesystem::path& path : cohort.place_tables) {
    const TextTable table(path, read_text(path), format);
    const auto place = table.find(place_role);
    const auto type = table.find(place_type_role);
    if (!place || !type) {
      table.lack("a table of places needs the columns place and type");
    }
    PlaceTypes own;
    for (RowCursor row = table.rows(); row.next();) {
      const std::string name = plain_name(row.label(*place));
      const std::string_view kind = row.label(*type);
      if (!name.empty() && !kind.empty() && own.emplace(name, kind).first->second != kind) {
        row.fail(*type,
                 fmt::format("an earlier row gives this place the type {}", quote(own[name])));
      }
    }
    own.merge(place_types_);  // a later table goes before an earlier one
    place_types_ = std::move(own);
  }
}

Texts Characterisation::notes() const {
  Texts notes;
  const std::vector<Context> contexts = contexts_of(cohort_.people.front(), place_types_);
  if (place_types_.empty()) {
    notes.emplace_back("Types of places are not characterised; data.places can name them.");
  } else if (const auto types = std::ranges::find(contexts, "place_type", &Context::name);
             types == contexts.end()) {
    notes.emplace_back("data.places is unused, since no column of names is called place.");
  } else {
    std::set<std::string> logged;
    for (const Person& person : cohort_.people) {
      std::ranges::transform(types->log(person).names, std::inserter(logged, logged.end()),
                             plain_name);
    }
    const auto typed = std::ranges::count_if(
        logged, [&](const std::string& place) { return place_types_.contains(place); });
    notes.push_back(
        fmt::format("Of {} places in the logs, {} have no type. Of the {} listed with a type, {} "
                    "are in no log.",
                    logged.size(), std::ssize(logged) - typed, place_types_.size(),
                    std::ssize(place_types_) - typed));
  }
  if (cohort_.people.size() < enough_people) {
    notes.push_back(
        fmt::format("With {} people, even the intervals that resample people are too narrow.",
                    cohort_.people.size()));
  }
  return notes;
}

std::vector<Table> Characterisation::tables(const Resources& resources) const {
  const std::vector<Person>& people = cohort_.people;
  std::vector<Rated> rated(people.size());
  parallel_for(people.size(), resources.threads, [&](std::size_t person) {
    Rated& own = rated[person];
    own.levels = rate_buckets(people[person].activity, bucket_minutes);
    std::ranges::transform(own.levels, std::back_inserter(own.buckets.starts),
                           &RatedBucket::minute);
  });
  const std::vector<Context> contexts = contexts_of(people.front(), place_types_);
  std::vector<std::vector<Finding>> findings(contexts.size());
  std::vector<Table> tables;
  parallel_for(contexts.size() + 1, resources.threads, [&](std::size_t index) {
    if (index == contexts.size()) {
      tables = describe_times_and_apps(people);
    } else {
      findings[index] =
          examine(contexts[index], people, rated, {.seed = seed_, .stop = resources.stop});
    }
  });
  TableBuilder counts("level_by_context",
                      "Buckets of each level by place, sound, light and app category");
  TableBuilder correlations("correlations",
                            "Pearson's r of those with the level, and two 95% intervals");
  for (std::size_t index = 0; index < contexts.size(); ++index) {
    add_counts(counts, contexts[index], findings[index]);
    add_correlations(correlations, contexts[index], findings[index], "level", &Finding::with_level);
    add_correlations(correlations, contexts[index], findings[index], "very_sedentary",
                     &Finding::with_very_sedentary);
  }
  tables.insert(tables.begin(), {counts.finish(), correlations.finish()});
  std::erase_if(tables, [](const Table& table) { return table.rows() == 0; });
  return tables;
}

}  // namespace gridwalk::sedentary
