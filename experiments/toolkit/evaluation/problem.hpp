#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "engine/study/setting.hpp"
#include "kernels/core/matrix.hpp"

namespace gridwalk {

/// Positions in the Observations.
using Rows = std::vector<std::uint32_t>;

/// The labelled rows of a problem, without their inputs.
struct Observations {
  /// Names, and each row's position among them. Both are empty if the rows have no participant.
  Texts participants;
  std::vector<std::uint32_t> participant;

  /// Seconds on any one clock. If empty, the order of the rows is their order in time.
  std::vector<std::int64_t> time;
  /// Spells a time for result tables.
  std::function<std::string(std::int64_t)> format_time;
  /// How far past its time a row's target reaches. Splits in time leave a gap of this length.
  std::int64_t horizon_seconds = 0;

  /// The class of each row or, in regression, its value.
  std::vector<std::int32_t> labels;
  std::vector<double> values;

  /// The one split that suits these rows, whichever the spec names; or empty.
  std::string fixed_split;
  /// Tasks keep a confusion matrix for each participant, for tables of the study's own.
  bool is_scored_by_participant = false;

  std::size_t size() const { return labels.size() + values.size(); }
};

/// An input as it was read, with one value for each entry of its block.
struct Variable {
  std::string name;
  /// Categories, in any order, and each entry's position among them. Missing is a level too.
  Texts levels;
  std::vector<std::int32_t> codes;
  /// Used where there are no levels. Missing is NaN.
  std::vector<double> numbers;

  bool is_categorical() const { return !levels.empty(); }
  std::size_t size() const { return codes.size() + numbers.size(); }
};

/// A view of variables that share their entries. Many rows may point at one entry, and several
/// blocks at the same variables: that is how lags cost no copies.
struct InputBlock {
  std::vector<const Variable*> variables;
  /// If empty, each row is the entry of the same number.
  std::span<const std::uint32_t> entry_of_row;
  /// Follows the variables' names in `gridwalk prepare`, such as "_lag1".
  std::string suffix;

  std::uint32_t entry(std::uint32_t row) const {
    return entry_of_row.empty() ? row : entry_of_row[row];
  }
};

using Inputs = std::vector<InputBlock>;

struct Forecast {
  /// For each row, the probability of each class or, in regression, the one predicted value.
  Matrix<double> values;
  /// The predicted classes. If empty, they are the most probable ones.
  std::vector<std::int32_t> labels;
};

/// A baseline that has seen its training rows. It forecasts the rows that it is given.
using FittedBaseline = std::function<Forecast(const Rows&)>;

inline constexpr std::int32_t no_group = -1;

/// Which rows a problem has.
enum class Coverage {
  labelled,
  /// Also those whose target is yet to come, for a stored model. Their labels mean nothing.
  all
};

/// One thing to predict. All trials on it share its rows and folds.
class Problem {
 public:
  virtual ~Problem() = default;

  virtual const Observations& observations() const = 0;

  /// The inputs that a setting asks for, as views into the problem.
  virtual Inputs inputs(const Setting& setting) const = 0;

  /// Where a setting wants a model for each group of people, each participant's group. Those of
  /// `no_group` share a model of all rows. It may not use any target.
  virtual std::vector<std::int32_t> groups(const Setting& /*setting*/) const { return {}; }

  /// Called only for the study's own baselines. It may use the targets of the training rows alone.
  virtual FittedBaseline fit_baseline(std::string_view /*name*/, const Rows& /*training*/) const {
    return {};
  }
};

}  // namespace gridwalk
