#pragma once

#include <algorithm>
#include <string>
#include <string_view>

#include <boost/iostreams/device/array.hpp>
#include <boost/iostreams/device/back_inserter.hpp>
#include <boost/iostreams/stream.hpp>
#include <cereal/archives/binary.hpp>
#include <cereal/types/map.hpp>
#include <cereal/types/optional.hpp>
#include <cereal/types/string.hpp>
#include <cereal/types/variant.hpp>
#include <cereal/types/vector.hpp>

#include "engine/store/records.hpp"
#include "engine/study/error.hpp"

/// The binary form of records, in the journal and between ranks.

namespace gridwalk {

/// Knows how many bytes it reads from.
struct SizedArchive final : cereal::BinaryInputArchive {
  SizedArchive(std::istream& stream, std::size_t size) : BinaryInputArchive(stream), bytes(size) {}

  std::size_t bytes;
};

/// Refuses a stored count that the bytes cannot hold, before memory is taken for it.
inline void check_count(const cereal::BinaryInputArchive& archive, std::size_t rows,
                        std::size_t columns = 1) {
  const auto* sized = dynamic_cast<const SizedArchive*>(&archive);
  if (sized != nullptr &&
      std::max<std::size_t>(rows, 1) > sized->bytes / std::max<std::size_t>(columns, 1)) {
    throw cereal::Exception("a count is larger than the data");
  }
}

}  // namespace gridwalk

namespace cereal {

/// cereal calls this after it has read the size of any container.
inline void epilogue(BinaryInputArchive& archive, const SizeTag<size_type&>& tag) {
  gridwalk::check_count(archive, tag.size);
}

/// cereal would copy any byte into it.
inline void load(BinaryInputArchive& archive, bool& flag) {
  std::uint8_t byte = 0;
  archive(byte);
  flag = byte != 0;
}

/// In one piece: cereal would take std::byte for an enum, and visit each.
inline void save(BinaryOutputArchive& archive, const gridwalk::Bytes& bytes) {
  archive(make_size_tag(size_type{bytes.size()}), binary_data(bytes.data(), bytes.size()));
}

inline void load(BinaryInputArchive& archive, gridwalk::Bytes& bytes) {
  size_type size = 0;
  archive(make_size_tag(size));
  bytes.resize(size);
  archive(binary_data(bytes.data(), bytes.size()));
}

}  // namespace cereal

namespace gridwalk {

void serialize(auto& archive, Setting& setting) {
  archive(setting.values);
}

void serialize(auto& archive, Source& source) {
  archive(source.name, source.hash, source.bytes);
}

void serialize(auto& archive, Metric& metric) {
  archive(metric.name, metric.higher_is_better);
}

void serialize(auto& archive, Timing& timing) {
  archive(timing.wall_seconds, timing.cpu_seconds);
}

void serialize(auto& archive, TrialShape& shape) {
  archive(shape.split, shape.folds, shape.rows, shape.cost, shape.memory_bytes, shape.gpus,
          shape.test_share, shape.has_rows_aside, shape.skipped);
}

void serialize(auto& archive, Trial& trial) {
  archive(trial.key, trial.number, trial.block, trial.setting, trial.target, trial.is_baseline,
          trial.shape, trial.pruning.metric, trial.pruning.worst_allowed);
}

void serialize(auto& archive, Outcome& outcome) {
  archive(outcome.scores, outcome.validation, outcome.train, outcome.predict, outcome.train_rows,
          outcome.test_rows, outcome.epochs, outcome.iterations, outcome.cost,
          outcome.training_losses, outcome.validation_losses, outcome.curve, outcome.is_pruned,
          outcome.details, outcome.held_out, outcome.model);
}

void serialize(auto& archive, Placement& place) {
  archive(place.rank, place.host, place.cpu, place.instruction_set, place.threads, place.beside);
}

void serialize(auto& archive, RunRecord& run) {
  archive(run.conditions, run.sources, run.metrics, run.is_steered, run.notes, run.attributes);
}

void serialize(auto& archive, TaskRecord& task) {
  archive(task.trial_key, task.fold, task.error, task.may_retry, task.passed_limit, task.predicts,
          task.outcome, task.placement, task.started, task.seconds);
}

void serialize(auto& archive, HeldOutRecord& record) {
  archive(record.trial_key, record.fold, record.held_out);
}

void serialize(auto& archive, RetimedRecord& record) {
  archive(record.trial_key, record.train_seconds, record.predict_seconds, record.placement);
}

void serialize(auto& archive, WithdrawalRecord& record) {
  archive(record.trial_keys);
}

std::string pack(const auto&... values) {
  std::string bytes;
  boost::iostreams::stream<boost::iostreams::back_insert_device<std::string>> stream(bytes);
  cereal::BinaryOutputArchive archive(stream);
  archive(values...);
  stream.flush();
  return bytes;
}

/// Throws InputError if the bytes are no such values.
void unpack(std::string_view bytes, auto&... values) try {
  boost::iostreams::stream<boost::iostreams::array_source> stream(bytes.data(), bytes.size());
  SizedArchive archive(stream, bytes.size());
  archive(values...);
} catch (const cereal::Exception&) {
  throw InputError("a stored record is damaged, or is of a later gridwalk");
}

}  // namespace gridwalk
