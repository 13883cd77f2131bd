#include "experiments/toolkit/input/apple_health.hpp"

#include <algorithm>
#include <cstring>
#include <exception>
#include <limits>
#include <memory>
#include <utility>

#include <expat.h>
#include <fmt/format.h>

#include "engine/study/hash.hpp"
#include "experiments/toolkit/input/times.hpp"

namespace gridwalk {
namespace {

constexpr std::string_view root_start = "<HealthData";

/// In the order of `Quantity`.
constexpr std::array<std::string_view, 3> record_types{
    "HKQuantityTypeIdentifierHeartRate", "HKQuantityTypeIdentifierStepCount",
    "HKQuantityTypeIdentifierActiveEnergyBurned"};

/// Empty if there is none. Expat lists names and values in turn.
std::string_view attribute(const char** attributes, const char* name) {
  for (; *attributes != nullptr; attributes += 2) {
    if (std::strcmp(*attributes, name) == 0) {
      return attributes[1];
    }
  }
  return {};
}

class HealthParser {
 public:
  HealthParser(const std::filesystem::path& path, std::span<const Quantity> wanted,
               std::optional<Zone> zone)
      : path_(path), wanted_(wanted), zone_(std::move(zone)) {
    XML_SetUserData(parser_.get(), this);
    XML_SetElementHandler(parser_.get(), on_start, on_end);
  }
  HealthParser(const HealthParser&) = delete;
  HealthParser& operator=(const HealthParser&) = delete;

  void feed(std::span<char> piece) {
    // iOS lets vertical tabs from notes through, which XML forbids.
    std::ranges::transform(piece, piece.begin(),
                           [](char letter) { return letter == '\v' ? ' ' : letter; });
    std::string_view text(piece.data(), piece.size());
    if (!std::exchange(has_begun_, true)) {
      // The declarations before the root are malformed in iOS 16, and records need none of them.
      const std::size_t root = text.find(root_start);
      if (root == std::string_view::npos) {
        throw UnfitTable(path_.string() + ": this XML is not the export.xml of Apple Health");
      }
      lines_skipped_ = std::ranges::count(text.substr(0, root), '\n');
      text.remove_prefix(root);
    }
    bytes_since_tag_ += text.size();
    parse(text, XML_FALSE);
    if (bytes_since_tag_ > most_record_bytes) {
      fail("an element is longer than the limit of 16 MiB");
    }
  }

  Measurements finish() {
    parse({}, XML_TRUE);
    return std::move(measurements_);
  }

 private:
  /// An exception must not pass through the library's C code.
  static void on_start(void* self, const char* name, const char** attributes) {
    auto& parser = *static_cast<HealthParser*>(self);
    try {
      parser.start_element(name, attributes);
    } catch (...) {
      parser.failure_ = std::current_exception();
      XML_StopParser(parser.parser_.get(), XML_FALSE);
    }
  }

  static void on_end(void* self, const char* /*name*/) {
    --static_cast<HealthParser*>(self)->depth_;
  }

  void parse(std::string_view text, XML_Bool is_last) {
    if (XML_Parse(parser_.get(), text.data(), text.size(), is_last) == XML_STATUS_OK) {
      return;
    }
    if (failure_) {
      std::rethrow_exception(failure_);
    }
    fail(fmt::format("this is not valid XML: {}{}",
                     XML_ErrorString(XML_GetErrorCode(parser_.get())),
                     is_last == XML_TRUE ? "; the file may be cut off" : ""));
  }

  [[noreturn]] void fail(std::string_view cause) const {
    throw InputError(fmt::format("{}: line {}: {}", path_.string(),
                                 lines_skipped_ + XML_GetCurrentLineNumber(parser_.get()), cause));
  }

  void start_element(std::string_view name, const char** attributes) {
    bytes_since_tag_ = 0;
    if (++depth_ > most_nesting) {
      fail(fmt::format("elements are nested deeper than the limit of {} levels", most_nesting));
    }
    // A record within a correlation also stands on its own.
    if (depth_ != 2 || name != "Record") {
      return;
    }
    const std::string_view type = attribute(attributes, "type");
    for (const Quantity quantity : wanted_) {
      if (type == record_types[static_cast<std::size_t>(quantity)]) {
        measurements_.of(quantity).push_back(read_record(quantity, attributes));
      }
    }
  }

  Measurement read_record(Quantity quantity, const char** attributes) {
    const Moment start = read_time(attributes, "startDate");
    Measurement record{.utc = start.utc,
                       .value = read_value(quantity, attributes),
                       .offset = static_cast<std::int32_t>(start.local - start.utc)};
    if (quantity != Quantity::heart_rate) {
      const std::int64_t seconds = read_time(attributes, "endDate").utc - start.utc;
      if (seconds < 0) {
        fail("the record ends before it starts");
      }
      record.seconds =
          std::clamp<std::int64_t>(seconds, 1, std::numeric_limits<std::int32_t>::max());
      record.device = stable_hash(attribute(attributes, "sourceName"));
    }
    return record;
  }

  float read_value(Quantity quantity, const char** attributes) const {
    const std::string_view written = attribute(attributes, "value");
    const auto value = parse_number(written, DecimalMark::point);
    if (!value || *value < 0 || *value > largest_measurement) {
      fail(fmt::format("value {} is no number from 0 to 1e9", quote(written)));
    }
    const std::string_view unit = attribute(attributes, "unit");
    if (quantity != Quantity::calories || unit == "kcal" || unit == "Cal") {
      return *value;
    }
    if (unit != "kJ") {
      fail(fmt::format("unit {} is none of kcal, Cal and kJ", quote(unit)));
    }
    constexpr double kilojoules_per_kilocalorie = 4.184;
    return *value / kilojoules_per_kilocalorie;
  }

  Moment read_time(const char** attributes, const char* name) {
    const std::string_view written = attribute(attributes, name);
    const auto time = parse_time(written);
    const bool is_whole = time && time->date && !time->date->may_be_swapped && time->offset &&
                          time->date->year >= earliest_year && time->date->year <= latest_year;
    const auto day = is_whole ? time->date->days(DateOrder::month_first) : std::nullopt;
    if (!day) {
      fail(fmt::format("{} {} is no time from {} to {} such as 2016-04-12 15:04:05 +0200", name,
                       quote(written), earliest_year, latest_year));
    }
    const std::int64_t local = *day * seconds_per_day + *time->clock;
    const std::int64_t utc = local - *time->offset;
    return {zone_ ? zone_->local(utc) : local, utc};
  }

  const std::filesystem::path& path_;
  std::span<const Quantity> wanted_;
  std::optional<Zone> zone_;
  std::unique_ptr<XML_ParserStruct, void (*)(XML_Parser)> parser_{XML_ParserCreate("UTF-8"),
                                                                  XML_ParserFree};
  bool has_begun_ = false;
  std::size_t lines_skipped_ = 0;
  std::size_t bytes_since_tag_ = 0;
  std::size_t depth_ = 0;
  std::exception_ptr failure_;
  Measurements measurements_;
};

}  // namespace

bool is_apple_health_file(const std::filesystem::path& path) {
  bool found = false;
  read_pieces(path, [&](std::span<char> piece) {
    found = std::string_view(piece).contains(root_start);
    return false;
  });
  return found;
}

Measurements read_apple_health(const std::filesystem::path& path, std::span<const Quantity> wanted,
                               const DataOptions& options, Sources& sources) {
  HealthParser parser(path, wanted, options.zone);
  std::uint64_t hash = 0;
  read_pieces(path, [&](std::span<char> piece) {
    hash = stable_hash({piece.data(), piece.size()}, hash);
    parser.feed(piece);
    return true;
  });
  Measurements measurements = parser.finish();
  // The text is never held whole, so its hash stands in for it.
  sources.add(path, fmt::to_string(hash));
  return measurements;
}

}  // namespace gridwalk
