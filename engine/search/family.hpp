#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "engine/search/space.hpp"

namespace gridwalk {

/// A coordinate for each axis of a family. It is NaN for an item beyond the end of its list.
using Point = std::vector<double>;

/// Something that varies within a family: a key, or one item of a list.
///
/// Ranges and choices of numbers lie in order on [0, 1], where a uniform coordinate is a uniform
/// draw. Other choices have no order, and their coordinate is their index.
class Axis {
 public:
  explicit Axis(Domain domain);

  /// The number of choices if they have no order, or else 0.
  std::size_t categories() const { return is_ordered_ ? 0 : std::get<Choices>(domain_).size(); }

  Value value_at(double coordinate) const;
  double coordinate_of(const Value& value) const;
  double draw(Random& random) const;

  /// The length of axis that gives the same value as this coordinate; 0 for real numbers.
  double cell_at(double coordinate) const;

  /// The coordinate of the nearest value.
  double snapped(double coordinate) const;

 private:
  Domain domain_;
  bool is_ordered_ = true;
};

/// The settings of one model in one block, as points.
class Family {
 public:
  /// The block and the study must outlive it.
  Family(const Block& block, const StudyDefinition& study, std::string model);

  const std::string& block() const { return block_->name; }
  const std::string& model() const { return model_; }
  const std::vector<Axis>& axes() const { return axes_; }

  /// Moves each coordinate onto a value. Items that a list has lost become NaN, and those that it
  /// has gained are drawn.
  void settle(Point& point, Random& random) const;

  /// Uniform, and settled.
  Point draw(Random& random) const;

  /// The point must be settled.
  Setting setting_at(const Point& point) const;
  Point point_of(const Setting& setting) const;

 private:
  /// Where an axis's value stands in a setting.
  struct Place {
    std::string key;
    std::size_t item = 0;
    /// The name of the list, for an item of one.
    std::string list;
    /// The earlier axis that gives that list's length, if it varies.
    std::optional<std::size_t> length_axis;
  };

  std::optional<std::size_t> find_axis(const std::string& key, std::size_t item) const;

  const Block* block_;
  const StudyDefinition* study_;
  std::string model_;
  std::vector<Axis> axes_;
  std::vector<Place> places_;
};

/// One for each model of each block.
std::vector<Family> families_of(const Spec& spec, const StudyDefinition& study);

}  // namespace gridwalk
