#include <algorithm>
#include <stdexcept>

#include "experiments/activeness/stored_models.hpp"
#include "experiments/toolkit/clustering/stored_clusters.hpp"
#include "experiments/toolkit/evaluation/stored_model.hpp"
#include "kernels/core/bytes.hpp"
#include "tests/experiments/fuzz/target.hpp"

namespace gridwalk::fuzz {
namespace {

/// What the seeds are fitted to, and every model is applied to.
struct SmallTable {
  static constexpr std::size_t size = 12;

  Variable colour{.name = "colour", .levels = {"red", "green", "blue"}};
  Variable height{.name = "height"};
  Inputs inputs{{.variables = {&colour, &height}}};
  Rows rows;
  Targets classes{.classes = 3};
  Targets values;

  SmallTable() {
    for (std::uint32_t row = 0; row < size; ++row) {
      rows.push_back(row);
      colour.codes.push_back(row / 2 % 3);
      height.numbers.push_back(row * row % 7);
      classes.labels.push_back(row % 3);
      values.values.push_back(row);
    }
  }
};

const SmallTable& small_table() {
  static const SmallTable table;
  return table;
}

Bytes fitted(const Model& model) {
  const SmallTable& table = small_table();
  Setting setting{{{"threads", 1L}}};
  for (const Parameter& parameter : model.schema.parameters) {
    setting.values[parameter.name] = *parameter.fallback;
  }
  setting.values["trees"] = 2L;
  setting.values["epochs"] = 2L;
  setting.values["widths"] = Integers{3, 2};
  const Encoder encoder(table.inputs, table.rows);
  const Examples examples{encoder.encode(table.inputs, table.rows),
                          model.classifies ? table.classes : table.values};
  StoredModel stored{.encoder = encoder.known(table.inputs),
                     .weights = model.fit({.setting = setting, .training = examples}).save()};
  if (model.classifies) {
    stored.classes = {"a", "b", "c"};
    stored.decoder = {{4, 4, 4}, true};
  }
  return stored.pack();
}

/// The first byte picks a model of the catalogue or, past its end, a clustering or forecaster.
std::vector<std::string> model_seeds() {
  std::vector<std::string> seeds;
  const auto add = [&](const Bytes& bytes) {
    seeds.push_back(static_cast<char>(seeds.size()) +
                    std::string(reinterpret_cast<const char*>(bytes.data()), bytes.size()));
  };
  for (const Model& model : catalogue()) {
    add(fitted(model));
  }
  add(StoredClusters{{"x", "y"}, {0, 1}, {1, 2}, Matrix<double>(3, 2, 1)}.pack());
  for (const auto cell : {std::optional(CellShape{Cell::gru, 2}), std::optional<CellShape>()}) {
    const ForecasterShape shape{.signals = 2, .input_steps = 3, .recurrent = cell, .widths = {2}};
    add(activeness::pack_person({.signals = {activeness::heart_rate, activeness::steps}},
                                {{shape, untrained_forecaster(shape, 1).adam.weights}}));
  }
  return seeds;
}

bool accepts_model(std::string_view input) try {
  if (input.empty()) {
    return false;
  }
  const std::size_t kind = static_cast<unsigned char>(input[0]);
  const auto bytes = std::as_bytes(std::span(input.substr(1)));
  if (kind > catalogue().size()) {
    for (const ForecastModel& model : activeness::unpack_person(bytes).models) {
      const Matrix<float> series(20, model.shape.signals);
      const std::vector<std::uint32_t> origins{20};
      require(forecast(model, {view(series), origins}).rows() == 1, "a window gets a forecast");
    }
    return true;
  }
  if (kind == catalogue().size()) {
    const StoredClusters model = StoredClusters::unpack(bytes);
    const Table assigned = model.assign({.rows = Matrix<double>(3, model.columns.size())}, 1);
    require(assigned.rows() == 3, "each row gets a cluster");
    return true;
  }
  const SmallTable& table = small_table();
  const StoredModel model = StoredModel::unpack(bytes);
  Texts notes;
  const Forecast forecast = model.forecast(catalogue()[kind], table.inputs, table.rows, {}, notes);
  require(forecast.values.rows() == SmallTable::size &&
              forecast.values.columns() == std::max<std::size_t>(model.classes.size(), 1),
          "each row gets a value for each class");
  for (const std::size_t label : forecast.labels) {
    require(label < model.classes.size() || model.classes.empty(), "a label is a class");
  }
  return true;
} catch (const std::runtime_error&) {
  return false;
} catch (const std::invalid_argument&) {
  return false;  // the kernels' own checks of shape
}

const bool has_models = add_target("models", {model_seeds, accepts_model});

}  // namespace
}  // namespace gridwalk::fuzz
