#include "engine/search/family.hpp"

#include <algorithm>
#include <cmath>

namespace gridwalk {
namespace {

/// NaN for what is no number.
double number_in(const Value& value) {
  if (const auto* whole = std::get_if<std::int64_t>(&value)) {
    return static_cast<double>(*whole);
  }
  const auto* real = std::get_if<double>(&value);
  return real != nullptr ? *real : NAN;
}

bool is_number(const Value& value) {
  return !std::isnan(number_in(value));
}

bool varies(const Domain& domain) {
  const auto* range = std::get_if<Range>(&domain);
  return range != nullptr ? range->min < range->max : std::get<Choices>(domain).size() > 1;
}

/// If the domain is a list's length, this one makes the list longest.
Value largest_in(const Domain& domain) {
  const auto* range = std::get_if<Range>(&domain);
  return range != nullptr ? value_in(*range, 1) : std::ranges::max(std::get<Choices>(domain));
}

}  // namespace

Axis::Axis(Domain domain) : domain_(std::move(domain)) {
  if (auto* choices = std::get_if<Choices>(&domain_)) {
    is_ordered_ = std::ranges::all_of(*choices, is_number);
    if (is_ordered_) {
      std::ranges::sort(*choices, {}, number_in);
    }
  }
}

Value Axis::value_at(double coordinate) const {
  if (const auto* choices = std::get_if<Choices>(&domain_)) {
    const double index = is_ordered_ ? coordinate * choices->size() : coordinate;
    return (*choices)[std::min(static_cast<std::size_t>(index), choices->size() - 1)];
  }
  return value_in(std::get<Range>(domain_), coordinate);
}

double Axis::coordinate_of(const Value& value) const {
  if (const auto* choices = std::get_if<Choices>(&domain_)) {
    // A setting holds the value in its parameter's kind, which may not be the kind in the block.
    const auto is_it = [&](const Value& choice) {
      return is_ordered_ && is_number(value) ? number_in(choice) == number_in(value)
                                             : to_text(choice) == to_text(value);
    };
    const double index = std::ranges::find_if(*choices, is_it) - choices->begin();
    return is_ordered_ ? (index + 0.5) / choices->size() : index;
  }
  return share_of(std::get<Range>(domain_), number_in(value));
}

double Axis::draw(Random& random) const {
  return is_ordered_ ? random.uniform() : static_cast<double>(random.below(categories()));
}

double Axis::cell_at(double coordinate) const {
  const auto* range = std::get_if<Range>(&domain_);
  if (range == nullptr) {
    return 1.0 / std::get<Choices>(domain_).size();
  }
  if (!range->whole) {
    return 0;
  }
  const double number = number_in(value_at(coordinate));
  return share_of(*range, number + 0.5) - share_of(*range, number - 0.5);
}

double Axis::snapped(double coordinate) const {
  if (!is_ordered_) {
    return coordinate;
  }
  coordinate = std::clamp(coordinate, 0.0, 1.0);
  const auto* range = std::get_if<Range>(&domain_);
  return range != nullptr && !range->whole ? coordinate : coordinate_of(value_at(coordinate));
}

Family::Family(const Block& block, const StudyDefinition& study, std::string model)
    : block_(&block), study_(&study), model_(std::move(model)) {
  const Parameters parameters = trial_parameters(study, model_, block.part);
  // The setting with the longest lists asks for everything that any other does.
  resolve(block, study, [&](const std::string& key, std::size_t item, const Domain& domain) {
    if (key == "model") {
      return Value(model_);
    }
    if (varies(domain)) {
      Place place{.key = key, .item = item};
      const auto list = std::ranges::find(parameters, key, &Parameter::item_key);
      if (list != parameters.end()) {
        place.list = list->name;
        place.length_axis = find_axis(list->length_key, 0);
      }
      places_.push_back(std::move(place));
      axes_.emplace_back(domain);
    }
    return largest_in(domain);
  });
}

std::optional<std::size_t> Family::find_axis(const std::string& key, std::size_t item) const {
  const auto found = std::ranges::find_if(
      places_, [&](const Place& place) { return place.item == item && place.key == key; });
  return found == places_.end() ? std::nullopt
                                : std::optional<std::size_t>(found - places_.begin());
}

void Family::settle(Point& point, Random& random) const {
  for (std::size_t axis = 0; axis < axes_.size(); ++axis) {
    const std::optional<std::size_t> length = places_[axis].length_axis;
    if (length && places_[axis].item >= number_in(axes_[*length].value_at(point[*length]))) {
      point[axis] = NAN;
    } else {
      point[axis] =
          axes_[axis].snapped(std::isnan(point[axis]) ? axes_[axis].draw(random) : point[axis]);
    }
  }
}

Point Family::draw(Random& random) const {
  Point point(axes_.size(), NAN);
  settle(point, random);
  return point;
}

Setting Family::setting_at(const Point& point) const {
  const auto pick = [&](const std::string& key, std::size_t item, const Domain& domain) {
    if (const std::optional<std::size_t> axis = find_axis(key, item)) {
      return axes_[*axis].value_at(point[*axis]);
    }
    return key == "model" ? Value(model_) : largest_in(domain);
  };
  return resolve(*block_, *study_, pick);
}

Point Family::point_of(const Setting& setting) const {
  Point point(axes_.size(), NAN);
  for (std::size_t axis = 0; axis < axes_.size(); ++axis) {
    const Place& place = places_[axis];
    if (!setting.has(place.list.empty() ? place.key : place.list)) {
      continue;
    }
    if (place.list.empty()) {
      point[axis] = axes_[axis].coordinate_of(setting.at(place.key));
    } else if (const Integers& list = setting.integers(place.list); place.item < list.size()) {
      point[axis] = axes_[axis].coordinate_of(list[place.item]);
    }
  }
  return point;
}

std::vector<Family> families_of(const Spec& spec, const StudyDefinition& study) {
  std::vector<Family> families;
  for (const Block& block : spec.space) {
    for (const Value& model : std::get<Choices>(block.domains.at("model"))) {
      families.emplace_back(block, study, std::get<std::string>(model));
    }
  }
  return families;
}

}  // namespace gridwalk
