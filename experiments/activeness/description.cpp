#include "experiments/activeness/description.hpp"

#include <cmath>
#include <map>
#include <utility>

namespace gridwalk::activeness {
namespace {

constexpr std::array<std::int64_t, 17> lag_minutes{1,  2,  3,   5,   10,  15,  20,  30,  45,
                                                   60, 90, 120, 180, 240, 360, 720, 1440};

/// Sums in double precision of single-precision readings, which lose nothing that r would show.
struct Moments {
  double pairs = 0;
  double x = 0;
  double y = 0;
  double xx = 0;
  double yy = 0;
  double xy = 0;

  /// Adds the pairs of one column and, `lag` slots later, another, where both have values.
  void add(const Matrix<float>& values, std::size_t first, std::size_t second, std::size_t lag) {
    for (std::size_t slot = lag; slot < values.rows(); ++slot) {
      const double one = values(slot - lag, first);
      const double other = values(slot, second);
      if (!std::isnan(one + other)) {
        ++pairs;
        x += one;
        y += other;
        xx += one * one;
        yy += other * other;
        xy += one * other;
      }
    }
  }

  void write_to(TableBuilder& table) const {
    const double spread = std::sqrt((pairs * xx - x * x) * (pairs * yy - y * y));
    table.set("pairs", static_cast<std::int64_t>(pairs));
    table.set("r", spread > 0 ? (pairs * xy - x * y) / spread : NAN);
  }
};

}  // namespace

Table correlations_table(const Cohort& cohort) {
  using Pair = std::pair<Signal, Signal>;
  TableBuilder table("correlations");
  const auto add_row = [&](const std::string& participant, Pair signals, const Moments& moments) {
    table.row().set("participant", participant);
    table.set("signal", std::string(signal_names[signals.first]));
    table.set("other", std::string(signal_names[signals.second]));
    moments.write_to(table);
  };
  std::map<Pair, Moments> pooled;
  for (const Person& person : cohort.people) {
    for (std::size_t second = 1; second < person.signals.size(); ++second) {
      for (std::size_t first = 0; first < second; ++first) {
        const Pair signals{person.signals[first], person.signals[second]};
        Moments own;
        own.add(person.units, first, second, 0);
        pooled[signals].add(person.units, first, second, 0);
        add_row(person.name, signals, own);
      }
    }
  }
  for (const auto& [signals, moments] : pooled) {
    add_row("", signals, moments);
  }
  return table.finish();
}

Table autocorrelations_table(const Cohort& cohort) {
  TableBuilder table("autocorrelations");
  for (const Person& person : cohort.people) {
    for (std::size_t column = 0; column < person.signals.size(); ++column) {
      for (const std::int64_t minutes : lag_minutes) {
        if (minutes % cohort.step_minutes != 0) {
          continue;
        }
        table.row().set("participant", person.name);
        table.set("signal", std::string(signal_names[person.signals[column]]));
        table.set("lag_minutes", minutes);
        Moments moments;
        moments.add(person.units, column, column, minutes / cohort.step_minutes);
        moments.write_to(table);
      }
    }
  }
  return table.finish();
}

}  // namespace gridwalk::activeness
