#include "experiments/table/predict.hpp"

#include <numeric>
#include <utility>

#include "experiments/table/read.hpp"
#include "experiments/table/roles.hpp"
#include "experiments/toolkit/evaluation/stored_model.hpp"

namespace gridwalk::table {
namespace {

/// `row`, and `participant` and `time` where the files have them.
Table labels_of_rows(const Frame& frame, std::size_t inputs) {
  Integers places(frame.rows);
  std::iota(places.begin(), places.end(), 0);
  Table labels{"predictions", {{"row", std::move(places)}}};
  if (const FrameColumn& people = frame.participant; people.is_categorical()) {
    labels.columns.push_back(
        {"participant",
         CodedTexts{people.levels.names(), {people.codes.begin(), people.codes.end()}}});
  }
  if (!frame.local_seconds.empty()) {
    Texts times;
    for (const std::int64_t time : frame.local_seconds) {
      times.push_back(time == Frame::no_time ? "" : format_time(time));
    }
    labels.columns.push_back({"time", std::move(times)});
  } else if (frame.columns.size() > inputs) {
    labels.columns.push_back({"time", frame.columns[inputs].numbers});
  }
  return labels;
}

}  // namespace

Predictions predict_rows(const PredictionRequest& request) {
  const StoredModel model = StoredModel::unpack(request.pieces.front());
  std::vector<ColumnPlan> wanted;
  for (const KnownInput& input : model.encoder.front().inputs) {
    wanted.push_back(
        {.name = input.name,
         .as = input.levels.empty() ? ColumnPlan::As::numbers : ColumnPlan::As::categories});
  }
  const Options& data = request.spec.data;
  Frame frame =
      read_frame(table_format(data), request.sources, request.resources.threads,
                 [&](const TextTable& table) { return plan_new_table(table, data, wanted); });
  Predictions predictions{labels_of_rows(frame, wanted.size()), frame.notes};
  std::vector<Variable> variables(wanted.size());
  InputBlock block;
  for (std::size_t input = 0; input < variables.size(); ++input) {
    variables[input] = variable_of(std::exchange(frame.columns[input], {}));
    block.variables.push_back(&variables[input]);
  }
  add_predictions(request, model, {block}, predictions);
  return predictions;
}

}  // namespace gridwalk::table
