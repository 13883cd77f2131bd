#pragma once

#include <cstddef>
#include <span>
#include <string>

#include <nlohmann/json.hpp>

#include "engine/page/page.hpp"
#include "engine/report/discretion.hpp"
#include "engine/report/scoreboard.hpp"

namespace gridwalk::page {

using Json = nlohmann::json;

/// A figure that fewer rows or people stand behind is not an aggregate.
constexpr std::size_t fewest_in_aggregate = 3;

/// One run, as the page's audience may see it.
class RunView {
 public:
  RunView(const PageSource& source, Audience audience);
  RunView(const RunView&) = delete;
  RunView& operator=(const RunView&) = delete;

  const std::string& name() const { return name_; }
  const Results& results() const { return results_; }
  const Discretion& discretion() const { return discretion_; }
  const Scoreboard& scoreboard() const { return scoreboard_; }
  bool shows_people() const { return audience_ == Audience::study_team; }
  bool may_show(double rows_or_people) const {
    return shows_people() || rows_or_people >= fewest_in_aggregate;
  }

 private:
  Audience audience_;
  Results results_;
  Discretion discretion_;
  Scoreboard scoreboard_;
  std::string name_;
};

/// Keeps so many significant digits, which is what makes a page small.
double rounded(double value, int digits = 5);
Json rounded(std::span<const double> values, int digits = 5);

/// At most `most` places among `count`, evenly spread, with the first and the last.
RowList evenly(std::size_t count, std::size_t most);

/// Of the finite values; NaN if there are none.
double median_of(Reals values);

/// Equally wide bins, as `start`, `width` and `counts`, with the `median`. NaN is left out.
Json histogram(Reals values);

}  // namespace gridwalk::page
