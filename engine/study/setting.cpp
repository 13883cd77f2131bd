#include "engine/study/setting.hpp"

#include <stdexcept>

#include <fmt/ranges.h>

namespace gridwalk {
namespace {

struct Spelling {
  std::string operator()(const auto& single) const { return fmt::to_string(single); }

  template <class Item>
  std::string operator()(const std::vector<Item>& list) const {
    return fmt::format("[{}]", fmt::join(list, ", "));
  }

  std::string operator()(const TextMap& map) const {
    Texts pairs;
    for (const auto& [name, text] : map) {
      pairs.push_back(fmt::format("{} = {}", name, text));
    }
    return fmt::format("{{{}}}", fmt::join(pairs, ", "));
  }
};

}  // namespace

std::string to_text(const Value& value) {
  return std::visit(Spelling{}, value);
}

const Value& Setting::at(std::string_view name) const {
  const auto found = values.find(name);
  if (found == values.end()) {
    throw std::logic_error(fmt::format("the setting has no value named {}", name));
  }
  return found->second;
}

std::string to_text(const Setting& setting) {
  std::string text;
  for (const auto& [name, value] : setting.values) {
    text += fmt::format("{}{}={}", text.empty() ? "" : " ", name, to_text(value));
  }
  return text;
}

}  // namespace gridwalk
