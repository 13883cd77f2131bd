#include "experiments/table/study.hpp"

#include <algorithm>
#include <memory>
#include <utility>

#include "experiments/table/predict.hpp"
#include "experiments/table/read.hpp"
#include "experiments/table/suspects.hpp"
#include "experiments/table/synthesize.hpp"

namespace gridwalk {
namespace {

constexpr std::string_view builtin_spec =
#include "experiments/table/spec.toml.inc"
    ;

class TableProblem : public Problem {
 public:
  explicit TableProblem(std::shared_ptr<const table::Dataset> dataset)
      : dataset_(std::move(dataset)) {}

  const Observations& observations() const override { return dataset_->observations; }

  Inputs inputs(const Setting& /*setting*/) const override {
    InputBlock block;
    for (const Variable& input : dataset_->inputs) {
      block.variables.push_back(&input);
    }
    return {block};
  }

 private:
  std::shared_ptr<const table::Dataset> dataset_;
};

}  // namespace

SupervisedData load_table(const Spec& spec, Sources& sources, const Resources& resources) {
  const bool splits_in_time = std::ranges::contains(spec.evaluation.texts("split"), "time");
  const auto dataset = std::make_shared<const table::Dataset>(
      table::read_dataset(spec.data, sources, resources.threads, splits_in_time));
  SupervisedData data{.notes = dataset->notes,
                      .classes = dataset->classes,
                      .make_problem = [dataset](const Setting&) {
                        return std::make_unique<TableProblem>(dataset);
                      }};
  std::ranges::move(table::suspect_inputs(*dataset), std::back_inserter(data.notes));
  return data;
}

StudyDefinition table_study() {
  return {.name = "table",
          .summary = "Predict one column of any table from the others",
          .builtin_spec = builtin_spec,
          .data_options = table::dataset_options(),
          .evaluation_options = supervised_options(),
          .models = supervised_models(),
          .load =
              [](const Spec& spec, Sources& sources, const Resources& resources) {
                return make_supervised_study(load_table(spec, sources, resources), spec);
              },
          .synthesize = table::synthesize,
          .predict = table::predict_rows};
}

}  // namespace gridwalk
