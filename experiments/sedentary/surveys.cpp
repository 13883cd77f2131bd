#include "experiments/sedentary/surveys.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <map>
#include <ranges>

#include <fmt/ranges.h>

#include "experiments/sedentary/scales.hpp"
#include "experiments/toolkit/input/participants.hpp"

namespace gridwalk::sedentary {
namespace {

constexpr int highest_number = 10;
constexpr int most_listed_waves = 10;
/// Where at least this share of a column's answers lie on a scale, any other is a mistake in it.
constexpr double share_on_scale = 0.8;

using Ranks = std::map<std::string, double>;

/// One for each of the worded scales, and last that of the numbers.
const std::vector<Ranks>& all_ranks() {
  static const std::vector<Ranks> all = [] {
    std::vector<Ranks> scales;
    for (const Scale& scale : worded_scales()) {
      Ranks& ranks = scales.emplace_back();
      for (const std::string_view answer : scale) {
        ranks.emplace(plain_answer(answer), ranks.size());
      }
    }
    Ranks& numbers = scales.emplace_back();
    for (int number = 0; number <= highest_number; ++number) {
      numbers[std::to_string(number)] = number;
    }
    return scales;
  }();
  return all;
}

/// Empty if there is none.
std::string answer_in(const RowCursor& row, std::size_t column) {
  const std::string_view cell = row.text(column);
  if (is_missing_quantity(cell)) {
    return "";
  }
  const bool has_digit = cell.find_first_of("0123456789") != std::string_view::npos;
  if (!has_digit) {
    return plain_answer(cell);
  }
  // A whole number may have been saved as 4.0 or 4,0. Any other is on no scale, under either mark.
  const auto number =
      parse_number(cell, !cell.contains(',') ? DecimalMark::point : DecimalMark::comma);
  return number ? fmt::to_string(*number) : std::string(cell);
}

struct Respondent {
  std::string name;
  /// By item. It may end early.
  std::vector<double> ranks;
};

/// One file's rows from before the study.
class Questionnaire {
 public:
  explicit Questionnaire(const TextTable& table)
      : table_(table),
        participants_(table, table.column(participant_role)),
        wave_(table.options().columns.contains(wave_role.name) ? table.column(wave_role)
                                                               : table.find(wave_role)) {
    std::vector<std::map<std::string, int>> answers(table.names().size());
    bool has_rows = false;
    for_each_row([&](const RowCursor& row) {
      has_rows = true;
      for (std::size_t column = 0; column < answers.size(); ++column) {
        ++answers[column][answer_in(row, column)];
      }
    });
    if (!has_rows) {
      table.lack(wave_ ? fmt::format("no row has \"pre\" under {}", quote(table.names()[*wave_]))
                       : "there are no rows");
    }
    for (std::size_t column = 0; column < answers.size(); ++column) {
      // pandas and R write row numbers under no name.
      const bool is_unnamed = column == 0 && table.names()[0] == "column_1";
      if (column != participants_.column() && column != wave_ && !is_unnamed) {
        choose_scale(column, std::move(answers[column]));
      }
    }
  }

  std::size_t items() const { return items_.size(); }
  std::size_t other_columns() const { return other_columns_; }

  /// Counts the rows that are left out by their wave, so that a misspelt "pre" shows.
  void count_other_waves(std::map<std::string, int>& rows_of_wave) const {
    for (RowCursor row = table_.rows(); row.next();) {
      if (!is_before_study(row)) {
        ++rows_of_wave[quote(row.label(*wave_))];
      }
    }
  }

  /// Adds its items to everybody's, from `first_item` on.
  void score(std::size_t first_item, std::map<std::string, Respondent>& people) const {
    std::map<std::string, std::vector<double>> seen;
    for_each_row([&](const RowCursor& row) {
      const std::string name(participants_.read(row));
      const std::vector<double> ranks = ranks_in(row);
      const auto same = [](double a, double b) {
        return a == b || (std::isnan(a) && std::isnan(b));
      };
      const auto [earlier, is_new] = seen.emplace(plain_name(name), ranks);
      if (!is_new && !std::ranges::equal(earlier->second, ranks, same)) {
        row.fail(
            *participants_.column(),
            fmt::format("{} has other answers in an earlier row; keep one row, or mark the one "
                        "from before the study as \"pre\" in a column \"type\"",
                        quote(name)));
      }
      Respondent& person = people.try_emplace(earlier->first, Respondent{name}).first->second;
      person.ranks.resize(first_item, NAN);
      person.ranks.insert(person.ranks.end(), ranks.begin(), ranks.end());
    });
  }

 private:
  struct Item {
    std::size_t column;
    const Ranks* ranks;
  };

  bool is_before_study(const RowCursor& row) const {
    const std::string wave = wave_ ? plain_name(row.label(*wave_)) : "pre";
    return wave == "pre" || wave == "prestudy" || wave == "baseline" || wave == "before";
  }

  void for_each_row(const auto& read) const {
    for (RowCursor row = table_.rows(); row.next();) {
      if (is_before_study(row)) {
        read(row);
      }
    }
  }

  void choose_scale(std::size_t column, std::map<std::string, int> answers) {
    answers.erase("");
    const auto count = [&](const Ranks* scale) {
      int total = 0;
      for (const auto& [answer, times] : answers) {
        total += scale == nullptr || scale->contains(answer) ? times : 0;
      }
      return total;
    };
    const Ranks& best = *std::ranges::max_element(
        all_ranks(), {}, [&](const Ranks& scale) { return count(&scale); });
    if (!answers.empty() && count(&best) >= share_on_scale * count(nullptr)) {
      items_.push_back({column, &best});
    } else {
      ++other_columns_;
    }
  }

  std::vector<double> ranks_in(const RowCursor& row) const {
    std::vector<double> ranks;
    for (const auto& [column, scale] : items_) {
      const std::string answer = answer_in(row, column);
      if (!answer.empty() && !scale->contains(answer)) {
        const std::size_t index = scale - all_ranks().data();
        row.fail(column,
                 fmt::format("{} is not on the scale of the other answers ({}); correct it, "
                             "or leave the cell empty",
                             quote(row.text(column)),
                             index < worded_scales().size()
                                 ? fmt::to_string(fmt::join(worded_scales()[index], "; "))
                                 : fmt::format("whole numbers up to {}", highest_number)));
      }
      ranks.push_back(answer.empty() ? NAN : scale->at(answer));
    }
    return ranks;
  }

  const TextTable& table_;
  ParticipantReader participants_;
  std::optional<std::size_t> wave_;
  std::vector<Item> items_;
  std::size_t other_columns_ = 0;
};

/// Gives the number of answers that were missing.
std::size_t scale_and_fill(Matrix<double>& answers) {
  std::size_t filled = 0;
  for (std::size_t item = 0; item < answers.columns(); ++item) {
    double lowest = highest_number;
    double highest = 0;
    double sum = 0;
    std::size_t given = 0;
    for (std::size_t person = 0; person < answers.rows(); ++person) {
      if (const double rank = answers(person, item); !std::isnan(rank)) {
        lowest = std::min(lowest, rank);
        highest = std::max(highest, rank);
        sum += rank;
        ++given;
      }
    }
    for (std::size_t person = 0; person < answers.rows(); ++person) {
      double& rank = answers(person, item);
      rank = highest > lowest
                 ? ((std::isnan(rank) ? sum / given : rank) - lowest) / (highest - lowest)
                 : 0;
    }
    filled += answers.rows() - given;
  }
  return filled;
}

}  // namespace

Surveys read_surveys(const std::vector<std::filesystem::path>& files, const DataOptions& options) {
  std::map<std::string, Respondent> people;
  std::size_t items = 0;
  Texts left_out;
  std::map<std::string, int> other_waves;
  for (const std::filesystem::path& path : files) {
    const TextTable table(path, read_text(path), options);
    const Questionnaire questionnaire(table);
    questionnaire.score(items, people);
    questionnaire.count_other_waves(other_waves);
    items += questionnaire.items();
    if (questionnaire.other_columns() > 0) {
      left_out.push_back(
          fmt::format("{} of {}", questionnaire.other_columns(), path.filename().string()));
    }
  }
  const std::size_t too_few = std::erase_if(people, [&](const auto& entry) {
    const auto is_given = [](double rank) { return !std::isnan(rank); };
    return 2 * std::ranges::count_if(entry.second.ranks, is_given) <
           static_cast<std::ptrdiff_t>(items);
  });
  if (items == 0 || people.empty()) {
    throw InputError(fmt::format(
        "{}: {}", files.front().string(),
        items == 0 ? "no survey column holds answers on a known scale, or whole numbers up to 10"
                   : "nobody answered half of the items of all the surveys"));
  }
  Surveys surveys{.answers{people.size(), items, NAN}};
  for (const auto& [key, person] : people) {
    std::ranges::copy(person.ranks, surveys.answers.row(surveys.people.size()).begin());
    surveys.people.push_back(person.name);
  }
  surveys.notes = {
      fmt::format("Scored {} pre-study survey items for {} people; {} missing answers stand at "
                  "their item's mean.",
                  items, people.size(), scale_and_fill(surveys.answers))};
  if (!left_out.empty()) {
    surveys.notes.push_back(fmt::format("Left out survey columns that are on no known scale: {}.",
                                        fmt::join(left_out, ", ")));
  }
  if (!other_waves.empty()) {
    Texts counts;
    for (const auto& [wave, rows] : other_waves | std::views::take(most_listed_waves)) {
      counts.push_back(fmt::format("{} marked {}", rows, wave));
    }
    surveys.notes.push_back(fmt::format("Left out survey rows not from before the study: {}{}.",
                                        fmt::join(counts, ", "),
                                        other_waves.size() > counts.size() ? ", and more" : ""));
  }
  if (too_few > 0) {
    surveys.notes.push_back(
        fmt::format("People not clustered, having answered under half of the items: {}.", too_few));
  }
  return surveys;
}

}  // namespace gridwalk::sedentary
