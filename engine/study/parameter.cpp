#include "engine/study/parameter.hpp"

#include <algorithm>
#include <array>
#include <cctype>
#include <charconv>
#include <cmath>
#include <numeric>

#include <fmt/ranges.h>

#include "engine/study/error.hpp"

namespace gridwalk {
namespace {

/// Levenshtein's distance, blind to letter case.
std::size_t edit_distance(std::string_view from, std::string_view to) {
  std::vector<std::size_t> costs(to.size() + 1);
  std::iota(costs.begin(), costs.end(), 0);
  for (const unsigned char letter : from) {
    std::size_t diagonal = costs[0]++;
    for (std::size_t at = 0; at < to.size(); ++at) {
      const bool same = std::tolower(letter) == std::tolower(static_cast<unsigned char>(to[at]));
      const std::size_t replaced = diagonal + (same ? 0 : 1);
      diagonal = costs[at + 1];
      costs[at + 1] = std::min({replaced, costs[at] + 1, diagonal + 1});
    }
  }
  return costs.back();
}

/// The seconds of such as "1.5h", or else the text.
Value as_seconds(const std::string& text) {
  const std::map<std::string_view, double> units{
      {"s", 1}, {"m", 60}, {"min", 60}, {"h", 3600}, {"d", 86'400}};
  double count = 0;
  const char* end = text.data() + text.size();
  const auto [unit, error] = std::from_chars(text.data(), end, count);
  const auto found = units.find({unit, end});
  return error == std::errc() && found != units.end() ? Value(count * found->second) : Value(text);
}

/// Turns the spellings that a kind accepts into its own type, and leaves any other as it is.
Value converted(Kind kind, Value value) {
  const bool is_single = value.index() <= Value(std::string()).index();
  const auto* whole = std::get_if<std::int64_t>(&value);
  const auto* real = std::get_if<double>(&value);
  const auto* list = std::get_if<Integers>(&value);
  const bool wants_texts = kind == Kind::texts || kind == Kind::paths;
  if (const auto* text = std::get_if<std::string>(&value);
      kind == Kind::duration && text != nullptr) {
    return as_seconds(*text);
  }
  if ((kind == Kind::real || kind == Kind::duration) && whole != nullptr) {
    return static_cast<double>(*whole);
  }
  if (kind == Kind::integer && real != nullptr && *real == std::trunc(*real) &&
      std::abs(*real) < 0x1p53) {
    return static_cast<std::int64_t>(*real);
  }
  if (kind == Kind::text && is_single) {
    return to_text(value);
  }
  if (wants_texts && is_single) {
    return Texts{to_text(value)};
  }
  if (wants_texts && list != nullptr) {
    Texts texts;
    for (const std::int64_t item : *list) {
      texts.push_back(std::to_string(item));
    }
    return texts;
  }
  return value;
}

struct LimitCheck {
  const Parameter& parameter;

  void operator()(bool /*flag*/) const {}
  void operator()(const TextMap& /*map*/) const {}
  void operator()(std::int64_t number) const { (*this)(static_cast<double>(number)); }

  void operator()(double number) const {
    if (!std::isfinite(number)) {
      throw InputError(fmt::format("{} must be finite, not {}", parameter.name, number));
    }
    if (number < parameter.least || number > parameter.most) {
      const bool low = number < parameter.least;
      throw InputError(fmt::format("{} must be at {} {}, not {}", parameter.name,
                                   low ? "least" : "most", low ? parameter.least : parameter.most,
                                   number));
    }
  }

  void operator()(const std::string& text) const {
    if (!parameter.choices.empty() && !std::ranges::contains(parameter.choices, text)) {
      throw InputError(unknown_name(parameter.name, text, parameter.choices));
    }
  }

  template <class Item>
  void operator()(const std::vector<Item>& list) const {
    for (const Item& item : list) {
      (*this)(item);
    }
  }
};

}  // namespace

const Parameter* find_parameter(const Parameters& parameters, std::string_view name) {
  const auto found = std::ranges::find(parameters, name, &Parameter::name);
  return found == parameters.end() ? nullptr : &*found;
}

Value checked(const Parameter& parameter, Value value) {
  if (parameter.kind == Kind::any) {
    std::visit(LimitCheck{parameter}, value);
    return value;
  }
  // For each kind in turn.
  static const std::array<std::pair<Value, std::string_view>, 9> examples{{
      {true, "true or false"},
      {0L, "a whole number"},
      {0.0, "a number"},
      {std::string(), "text"},
      {Integers(), "a list of whole numbers"},
      {Texts(), "text or a list of texts"},
      {TextMap(), "a table of texts"},
      {Texts(), "a path or a list of paths"},
      {0.0, "seconds, or a time such as \"30m\" or \"2h\""},
  }};
  const auto& [example, wanted] = examples.at(static_cast<std::size_t>(parameter.kind));
  value = converted(parameter.kind, std::move(value));
  if (value.index() != example.index()) {
    throw InputError(
        fmt::format("{} must be {}, not '{}'", parameter.name, wanted, to_text(value)));
  }
  std::visit(LimitCheck{parameter}, value);
  return value;
}

std::string unknown_name(std::string_view what, std::string_view given, const Texts& valid) {
  constexpr std::size_t longest_quoted = 80;
  constexpr std::size_t most_listed = 16;
  given = given.substr(0, longest_quoted);
  std::string message = fmt::format("unknown {} '{}'", what, given);
  if (valid.empty()) {
    return message;
  }
  const auto distance = [&](const std::string& name) { return edit_distance(given, name); };
  message += fmt::format("; the nearest valid one is '{}'", std::ranges::min(valid, {}, distance));
  if (valid.size() > 1 && valid.size() <= most_listed) {
    message += fmt::format(" (all: {})", fmt::join(valid, ", "));
  }
  return message;
}

}  // namespace gridwalk
