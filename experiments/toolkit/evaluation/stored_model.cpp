#include "experiments/toolkit/evaluation/stored_model.hpp"

#include <algorithm>
#include <map>
#include <numeric>
#include <set>
#include <utility>

#include <fmt/ranges.h>

#include "engine/study/error.hpp"
#include "experiments/toolkit/evaluation/supervised_tables.hpp"
#include "experiments/toolkit/input/cells.hpp"
#include "experiments/toolkit/model_archive.hpp"

namespace gridwalk {

void serialize(auto& archive, KnownInput& input) {
  archive(input.name, input.levels, input.mean, input.factor);
}

void serialize(auto& archive, KnownBlock& block) {
  archive(block.layout, block.inputs);
}

void serialize(auto& archive, StoredModel& model) {
  archive(model.classes, model.encoder, model.weights, model.decoder.counts,
          model.decoder.is_rebalanced);
}

namespace {

/// Whether its layout is that of its inputs.
bool is_sound_block(const KnownBlock& block) {
  BlockLayout layout;
  for (const KnownInput& input : block.inputs) {
    const std::size_t variable = layout.variables();
    if (input.levels.empty()) {
      ++layout.numbers;
      continue;
    }
    layout.first_level.push_back(layout.levels() + input.levels.size());
    if (variable >= block.layout.variables() ||
        block.layout.usual_level[variable] - layout.first_level[variable] >= input.levels.size()) {
      return false;
    }
    layout.usual_level.push_back(block.layout.usual_level[variable]);
  }
  return layout == block.layout;
}

/// The block with just the known variables, in their order.
InputBlock as_known(const KnownBlock& known, InputBlock block) {
  std::map<std::string, const Variable*> by_name;
  std::map<std::string, const Variable*> by_plain_name;
  for (const Variable* variable : std::exchange(block.variables, {})) {
    by_name.emplace(variable->name, variable);
    by_plain_name.emplace(plain_name(variable->name), variable);
  }
  for (const KnownInput& input : known.inputs) {
    const Variable* found =
        by_name.contains(input.name) ? by_name[input.name] : by_plain_name[plain_name(input.name)];
    if (found == nullptr) {
      throw InputError(fmt::format("the model needs the input {}, and there is no value of it",
                                   quote(input.name)));
    }
    if (found->is_categorical() == input.levels.empty()) {
      throw InputError(fmt::format(
          found->is_categorical()
              ? fmt::runtime("the input {} holds words, but held numbers in training")
              : fmt::runtime("the input {} holds numbers, but held categories in training; list it "
                             "in data.categorical"),
          quote(input.name)));
    }
    block.variables.push_back(found);
  }
  return block;
}

/// Counts rows, and names inputs but no values, which may be personal.
void note_unseen(const std::vector<KnownBlock>& known, const Features& features, Texts& notes) {
  constexpr std::size_t most_named = 10;
  std::vector<bool> has_unseen(features.rows);
  std::set<std::string> names;
  for (std::size_t index = 0; index < known.size(); ++index) {
    const FeatureBlock& block = features.blocks[index];
    Texts categories;
    for (const KnownInput& input : known[index].inputs) {
      if (!input.levels.empty()) {
        categories.push_back(quote(input.name));
      }
    }
    std::vector<bool> entry_has_unseen(block.entries());
    for (std::size_t entry = 0; entry < block.entries(); ++entry) {
      for (const std::uint32_t level : block.departures_of(entry)) {
        if (level >= block.layout.levels()) {
          entry_has_unseen[entry] = true;
          names.insert(categories[level - block.layout.levels()]);
        }
      }
    }
    for (std::size_t row = 0; row < features.rows; ++row) {
      has_unseen[row] = has_unseen[row] || entry_has_unseen[block.entry_of_row[row]];
    }
  }
  if (!names.empty()) {
    Texts named(names.begin(), names.end());
    named.resize(std::min(named.size(), most_named));
    notes.push_back(fmt::format(
        "{} of {} rows have a category that training never saw, which counts as none of the known "
        "ones. They are in: {}{}.",
        std::ranges::count(has_unseen, true), features.rows, fmt::join(named, ", "),
        names.size() > most_named ? ", ..." : ""));
  }
}

}  // namespace

Bytes StoredModel::pack() const {
  return pack_model(*this);
}

StoredModel StoredModel::unpack(std::span<const std::byte> bytes) {
  auto model = unpack_model<StoredModel>(bytes);
  require_sound_model(std::ranges::all_of(model.encoder, is_sound_block) &&
                      model.decoder.counts.size() == model.classes.size());
  return model;
}

Forecast StoredModel::forecast(const Model& model, const Inputs& inputs, const Rows& rows,
                               const Resources& resources, Texts& notes) const {
  const auto decode = [&](Forecast raw) {
    require_sound_model(raw.values.columns() == (classes.empty() ? 1 : decoder.present().size()));
    return decoder.decode(std::move(raw));
  };
  if (weights.empty()) {
    return decode({Matrix<double>(rows.size(), 1, 1)});
  }
  require_sound_model(encoder.size() <= inputs.size());
  Inputs ordered;
  for (const KnownBlock& block : encoder) {
    ordered.push_back(as_known(block, inputs.at(ordered.size())));
  }
  const Features features = Encoder(encoder, ordered).encode(ordered, rows);
  note_unseen(encoder, features, notes);
  return decode(model.load(weights, resources)(features));
}

void add_predictions(const PredictionRequest& request, const StoredModel& model,
                     const Inputs& inputs, Predictions& predictions) {
  Rows rows(predictions.table.rows());
  std::iota(rows.begin(), rows.end(), 0);
  // A network's last bits depend on its threads.
  const Resources resources{std::min(request.trial.threads(), request.resources.threads),
                            request.resources.stop};
  Forecast forecast;
  try {
    forecast = model.forecast(*find_model(request.trial.model()), inputs, rows, resources,
                              predictions.notes);
  } catch (const InputError& error) {
    throw InputError(
        fmt::format("{}: {}", fmt::join(request.spec.data.texts("path"), ", "), error.what()));
  }
  std::vector<Column>& columns = predictions.table.columns;
  if (!model.classes.empty()) {
    columns.push_back({"prediction", CodedTexts{model.classes, std::move(forecast.labels)}});
  }
  for (std::size_t column = 0; column < forecast.values.columns(); ++column) {
    Reals cells(rows.size());
    for (const std::uint32_t row : rows) {
      cells[row] = forecast.values(row, column);
    }
    columns.push_back(
        {model.classes.empty() ? "prediction" : "p_" + model.classes[column], std::move(cells)});
  }
}

Predictions predict_problem(const PredictionRequest& request, const Problem& problem, Texts notes) {
  Predictions predictions{who_and_when_table(problem.observations()), std::move(notes)};
  add_predictions(request, StoredModel::unpack(request.pieces.front()),
                  problem.inputs(request.trial.setting), predictions);
  return predictions;
}

}  // namespace gridwalk
