#include "engine/page/run_view.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>

#include <fmt/format.h>

#include "engine/report/methods.hpp"

namespace gridwalk::page {
namespace {

Results read_for_page(const PageSource& source) {
  Texts names{"predictions", "epochs", "pictures"};
  names.insert(names.end(), scoreboard_tables.begin(), scoreboard_tables.end());
  names.insert(names.end(), methods_tables.begin(), methods_tables.end());
  const Results first = source.read({"pictures"});
  if (const Table* pictures = first.find("pictures")) {
    for (const char* key : {"table", "join"}) {
      const Texts& tables = pictures->cells<Texts>(key);
      names.insert(names.end(), tables.begin(), tables.end());
    }
  }
  return source.read(names);
}

Discretion screen(Results& results, Audience audience) {
  Discretion discretion = audience == Audience::anyone ? Discretion(results) : Discretion();
  discretion.apply_to(results);
  return discretion;
}

/// 1, 2 or 5 times a power of ten.
double round_width(double least) {
  const double unit = std::pow(10, std::floor(std::log10(least)));
  for (const double factor : {1, 2, 5}) {
    if (factor * unit >= least) {
      return factor * unit;
    }
  }
  return 10 * unit;
}

}  // namespace

RunView::RunView(const PageSource& source, Audience audience)
    : audience_(audience),
      results_(read_for_page(source)),
      discretion_(screen(results_, audience)),
      scoreboard_(results_),
      name_(discretion_.without_ids(source.name)) {}

double rounded(double value, int digits) {
  if (std::isfinite(value)) {
    const std::string text = fmt::format("{:.{}e}", value, digits - 1);
    std::from_chars(text.data(), text.data() + text.size(), value);
  }
  return value;
}

Json rounded(std::span<const double> values, int digits) {
  Json list = Json::array();
  for (const double value : values) {
    if (value == std::floor(value) && std::abs(value) < 1e15) {
      list.push_back(static_cast<std::int64_t>(value));
    } else {
      list.push_back(rounded(value, digits));
    }
  }
  return list;
}

RowList evenly(std::size_t count, std::size_t most) {
  RowList places(std::min(count, most));
  for (std::size_t place = 1; place < places.size(); ++place) {
    places[place] = place * (count - 1) / (places.size() - 1);
  }
  return places;
}

double median_of(Reals values) {
  std::erase_if(values, [](double value) { return !std::isfinite(value); });
  std::ranges::sort(values);
  return values.empty() ? NAN : (values[(values.size() - 1) / 2] + values[values.size() / 2]) / 2;
}

Json histogram(Reals values) {
  std::erase_if(values, [](double value) { return !std::isfinite(value); });
  if (values.empty()) {
    return {};
  }
  std::ranges::sort(values);
  const double range = values.back() - values.front();
  const double bins = std::clamp(2 * std::sqrt(values.size()), 4.0, 30.0);
  const double width = range > 0 ? round_width(range / bins) : 0.1;
  const double first = std::floor(values.front() / width);
  // The greatest value may lie on an edge, as an accuracy of 1 does, and opens no bin of its own.
  Integers counts(std::max<std::size_t>(1, std::ceil(values.back() / width) - first));
  for (const double value : values) {
    ++counts[std::min<std::size_t>(std::floor(value / width) - first, counts.size() - 1)];
  }
  return {{"start", first * width},
          {"width", width},
          {"counts", counts},
          {"median", rounded(median_of(values), 3)}};
}

}  // namespace gridwalk::page
