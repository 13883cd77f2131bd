#include "experiments/command/table_model.hpp"

#include <algorithm>
#include <cmath>
#include <fstream>
#include <numeric>

#include <absl/strings/ascii.h>
#include <fmt/format.h>

#include "engine/report/render.hpp"
#include "engine/store/temporary_folder.hpp"
#include "experiments/toolkit/evaluation/supervised_tables.hpp"
#include "experiments/toolkit/input/table.hpp"

namespace gridwalk::command {
namespace {

namespace fs = std::filesystem;

/// Probabilities may be rounded, but scores that are none must not pass for them.
constexpr double largest_error_of_sum = 0.02;

void write_csv(const fs::path& path, const Table& table) {
  std::ofstream file(path);
  render(file, table, Format::csv_for_programs);
  file.close();
  if (!file) {
    throw std::system_error(errno, std::generic_category(), "cannot write " + path.string());
  }
}

/// A program may give a class back in its own spelling: 1.0 for 1, or True for true.
std::optional<std::size_t> class_named(const Texts& classes, std::string_view name) {
  auto found = std::ranges::find(classes, name);
  if (found == classes.end()) {
    const std::optional<double> number = parse_number(name, DecimalMark::point);
    found = std::ranges::find_if(classes, [&](const std::string& known) {
      return number ? parse_number(known, DecimalMark::point) == number
                    : absl::AsciiStrToLower(known) == absl::AsciiStrToLower(std::string(name));
    });
  }
  return found == classes.end() ? std::nullopt : std::optional(found - classes.begin());
}

class PredictionReader {
 public:
  PredictionReader(const TextTable& table, const Texts& classes)
      : classes_(classes), prediction_(table.find("prediction")) {
    for (std::size_t column = 0; column < table.names().size() && !classes.empty(); ++column) {
      const std::string& name = table.names()[column];
      if (const auto label =
              name.starts_with("p_") ? class_named(classes, name.substr(2)) : std::nullopt) {
        probabilities_.emplace_back(column, *label);
      }
    }
    if (!prediction_ && probabilities_.empty()) {
      table.lack(classes.empty() ? "no column is named prediction"
                                 : "no column is named prediction or p_CLASS");
    }
  }

  /// Fills a row of the forecast, and adds its label if the program gave one.
  void read(const RowCursor& row, std::span<double> values, SmallIntegers& labels) const {
    if (classes_.empty()) {
      values[0] = number(row, *prediction_);
      return;
    }
    if (prediction_) {
      const std::optional<std::size_t> label = class_named(classes_, row.text(*prediction_));
      if (!label) {
        row.fail(*prediction_, quote(row.text(*prediction_)) + " is not a class");
      }
      labels.push_back(static_cast<std::int32_t>(*label));
      values[*label] = probabilities_.empty() ? 1 : 0;
    }
    for (const auto& [column, label] : probabilities_) {
      values[label] = number(row, column);
    }
    if (classes_.size() == 2 && probabilities_.size() == 1) {
      values[1 - probabilities_.front().second] = 1 - values[probabilities_.front().second];
    }
    const double sum = std::reduce(values.begin(), values.end());
    if (std::abs(sum - 1) > largest_error_of_sum || std::ranges::min(values) < 0) {
      row.fail(probabilities_.front().first, "the row's probabilities are not shares of 1");
    }
    for (double& value : values) {
      value /= sum;
    }
  }

 private:
  static double number(const RowCursor& row, std::size_t column) {
    const double value = row.number(column);
    if (std::isnan(value)) {
      row.fail(column, "the prediction is missing");
    }
    return value;
  }

  const Texts& classes_;
  std::optional<std::size_t> prediction_;
  /// Each column with its class.
  std::vector<std::pair<std::size_t, std::size_t>> probabilities_;
};

Forecast read_predictions(const fs::path& path, const Texts& classes, std::size_t rows) {
  const DataOptions options{.decimal_mark = DecimalMark::point};
  const TextTable table("{predictions}", read_text(path), options);
  const PredictionReader reader(table, classes);
  Forecast forecast{Matrix<double>(rows, std::max<std::size_t>(1, classes.size()))};
  std::size_t written = 0;
  for (RowCursor row = table.rows(); row.next(); ++written) {
    if (written < rows) {
      reader.read(row, forecast.values.row(written), forecast.labels);
    }
  }
  if (written != rows) {
    throw std::runtime_error(
        fmt::format("the program wrote {} predictions for {} test rows", written, rows));
  }
  return forecast;
}

}  // namespace

OutsideModel table_model(Program program, Texts classes) {
  const auto run = [program = std::move(program), classes = std::move(classes)](
                       const Task& task, const Problem& problem, const Split& split,
                       const std::stop_token& stop) {
    const TemporaryFolder folder;
    TextMap files;
    for (const std::string& name : table_files) {
      files[name] = folder.path() / (name + ".csv");
    }
    const Inputs inputs = problem.inputs(task.trial.setting);
    Table training = inputs_table(inputs, split.train);
    training.columns.push_back(target_column(problem.observations(), classes, split.train));
    write_csv(files.at("train"), training);
    write_csv(files.at("test"), inputs_table(inputs, split.test));

    const Account account = program.run(task, files, stop);
    if (!fs::exists(files.at("predictions"))) {
      account.fail("the program wrote no {predictions}");
    }
    return OutsideRun{read_predictions(files.at("predictions"), classes, split.test.size()),
                      account.train, account.predict, account.cost};
  };
  return {.run = run, .add_needs = Program::add_needs};
}

}  // namespace gridwalk::command
