#include "engine/store/checkpoint.hpp"

#include <algorithm>
#include <fstream>
#include <mutex>
#include <utility>

#include <fmt/format.h>

#include "engine/report/console.hpp"
#include "engine/store/archive.hpp"
#include "engine/store/file.hpp"
#include "engine/store/tensor_archive.hpp"
#include "engine/study/hash.hpp"
#include "kernels/core/stop.hpp"

namespace gridwalk {
namespace {

constexpr std::string_view checkpoint_extension = ".checkpoint";
/// It changes with the fields below. A file of another form is passed over.
constexpr std::uint64_t checkpoint_form = 1;
constexpr double work_for_each_write = 100;
/// Of a busy shared file system, until a write has been timed.
constexpr double guessed_bytes_per_second = 1e8;

std::uint64_t checksum_of(const Tensor& tensor) {
  std::uint64_t sum = 0;
  for (std::size_t row = 0; row < tensor.rows(); ++row) {
    const auto values = tensor.row(row);
    sum = stable_hash({reinterpret_cast<const char*>(values.data()), values.size_bytes()}, sum);
  }
  return sum;
}

/// The weights stand four times: with their two moments, and the best so far.
double guessed_write_seconds(const TrainingState& state) {
  double bytes = 0;
  for (const Tensor& tensor : state.adam.weights) {
    bytes += 4.0 * sizeof(float) * tensor.rows() * tensor.columns();
  }
  return bytes / guessed_bytes_per_second;
}

}  // namespace

void save(cereal::BinaryOutputArchive& archive, const Tensor& tensor) {
  archive(tensor.rows(), tensor.columns(), checksum_of(tensor));
  for (std::size_t row = 0; row < tensor.rows(); ++row) {
    archive(cereal::binary_data(tensor.row(row).data(), tensor.row(row).size_bytes()));
  }
}

void load(cereal::BinaryInputArchive& archive, Tensor& tensor) {
  std::size_t rows = 0;
  std::size_t columns = 0;
  std::uint64_t checksum = 0;
  archive(rows, columns, checksum);
  if (std::max(rows, columns) > INT32_MAX) {
    throw std::runtime_error("it is damaged");
  }
  check_count(archive, rows, columns);
  tensor.reshape(rows, columns);
  for (std::size_t row = 0; row < rows; ++row) {
    archive(cereal::binary_data(tensor.row(row).data(), tensor.row(row).size_bytes()));
  }
  if (checksum_of(tensor) != checksum) {
    throw std::runtime_error("it is damaged");
  }
}

void serialize(auto& archive, EpochLoss& loss) {
  archive(loss.training, loss.validation);
}

namespace {

/// Tensors go straight to the stream, with no second copy. The rest is small, and goes in one
/// checksummed piece.
void write_checked(cereal::BinaryOutputArchive& archive, const auto&... values) {
  const std::string bytes = pack(values...);
  archive(stable_hash(bytes, checkpoint_form), bytes);
}

void read_checked(cereal::BinaryInputArchive& archive, auto&... values) {
  std::uint64_t checksum = 0;
  std::size_t size = 0;
  archive(checksum, size);
  std::string bytes(std::min<std::size_t>(size, 1U << 28U), '\0');
  archive(cereal::binary_data(bytes.data(), bytes.size()));
  if (stable_hash(bytes, checkpoint_form) != checksum) {
    throw std::runtime_error("it is damaged, or of another version");
  }
  unpack(bytes, values...);
}

/// One list of the fields serves both ways.
void transfer_fit(auto& archive, auto& state, auto& spent, const auto& checked) {
  auto& adam = state.adam;
  checked(adam.steps, adam.unsettled_steps, adam.made, state.epochs, state.best_epoch,
          state.rows_met, state.loss_sum, state.is_finished, spent);
  for (auto* tensors : {&adam.weights, &adam.means, &adam.squares, &state.best_weights}) {
    std::size_t count = tensors->size();
    checked(count);
    if constexpr (!std::is_const_v<std::remove_pointer_t<decltype(tensors)>>) {
      tensors->resize(count);
    }
    std::ranges::for_each(*tensors, [&](auto& tensor) { archive(tensor); });
  }
}

}  // namespace

Checkpoint::Checkpoint(const CheckpointRules& rules, std::uint64_t key, std::stop_source stop)
    : rules_(rules), key_(key), stop_(std::move(stop)) {}

std::filesystem::path Checkpoint::path() const {
  return rules_.folder / fmt::format("{:016x}{}", key_ ^ rules_.run, checkpoint_extension);
}

std::optional<std::filesystem::path> Checkpoint::file() const {
  return has_file_ ? std::optional(path()) : std::nullopt;
}

Timing Checkpoint::take_missed_time() {
  return std::exchange(missed_, {});
}

std::optional<TrainingState> Checkpoint::attach(TrainingOptions& options) {
  throw_if_stopped(stop_.get_token());
  // Within a step the state is not whole, so the fit may stop only between two.
  options.stop = {};
  options.between_steps = std::bind_front(&Checkpoint::between_steps, this);
  stopwatch_.emplace(options.threads);
  if (attached_++ == 0) {
    read();
    const Timing reading = stopwatch_->lap();
    missed_ += {-reading.wall_seconds, -reading.cpu_seconds};
  }
  if (attached_ > fits_.size()) {
    fits_.emplace_back();
    steps_seen_ = 0;
    return {};
  }
  KeptFit& fit = fits_[attached_ - 1];
  missed_ += fit.spent;
  steps_seen_ = fit.state.adam.steps;
  // A finished fit stays, since the next write must hold it too.
  return fit.state.is_finished ? TrainingState(fit.state) : std::move(fit.state);
}

void Checkpoint::off_the_clock(const std::function<void()>& work) {
  fits_[attached_ - 1].spent += stopwatch_->lap();
  work();
  const Timing pause = stopwatch_->lap();
  missed_ += {-pause.wall_seconds, -pause.cpu_seconds};
}

void Checkpoint::between_steps(const TrainingState& state) {
  if (state.is_finished) {
    off_the_clock([&] { fits_[attached_ - 1].state = state; });
    return;
  }
  has_news_ |= std::exchange(steps_seen_, state.adam.steps) != state.adam.steps;
  const double now = steady_seconds();
  if (earlier_seconds_ + now - start_ > rules_.task_seconds) {
    stop_.request_stop();
  }
  const bool must_stop = stop_.stop_requested();
  const double waited = now - last_write_;
  const bool is_due =
      waited >= rules_.least_interval &&
      waited >= work_for_each_write * write_seconds_.value_or(guessed_write_seconds(state));
  if (has_news_ && (must_stop || is_due)) {
    off_the_clock([&] { write(state); });
    has_news_ = false;
    last_write_ = steady_seconds();
    write_seconds_ = last_write_ - now;
  }
  if (must_stop) {
    throw Stopped();
  }
}

void Checkpoint::read() {
  std::ifstream stream(path(), std::ios::binary);
  has_file_ = stream.is_open();
  if (!has_file_) {
    return;
  }
  try {
    cereal::BinaryInputArchive archive(stream);
    const auto checked = [&](auto&... values) { read_checked(archive, values...); };
    std::size_t count = 0;
    checked(count, earlier_seconds_, curve_);
    fits_.resize(count);
    for (KeptFit& fit : fits_) {
      transfer_fit(archive, fit.state, fit.spent, checked);
    }
  } catch (const std::exception& error) {
    say(fmt::format("{}: {}; its task starts anew", path().string(), error.what()));
    earlier_seconds_ = 0;
    curve_.clear();
    fits_.clear();
  }
}

void Checkpoint::write(const TrainingState& state) {
  const std::filesystem::path partial = path() += ".new";
  try {
    std::ofstream stream;
    stream.exceptions(std::ios::failbit | std::ios::badbit);
    stream.open(partial, std::ios::binary);
    cereal::BinaryOutputArchive archive(stream);
    const auto checked = [&](const auto&... values) { write_checked(archive, values...); };
    checked(attached_, earlier_seconds_ + steady_seconds() - start_, curve_);
    for (std::size_t index = 0; index < attached_; ++index) {
      const KeptFit& fit = fits_[index];
      transfer_fit(archive, index + 1 < attached_ ? fit.state : state, fit.spent, checked);
    }
    stream.close();
    replace_file(partial, path());
    has_file_ = true;
  } catch (const std::exception&) {
    const std::string cause = std::generic_category().message(errno);
    std::error_code absent;
    std::filesystem::remove(partial, absent);
    static std::once_flag said;
    std::call_once(said, say,
                   fmt::format("No checkpoint can be kept in {}: {}. A fit that is stopped will "
                               "start anew.",
                               rules_.folder.string(), cause));
  }
}

std::optional<std::filesystem::file_time_type> latest_checkpoint(
    const std::filesystem::path& folder) {
  std::optional<std::filesystem::file_time_type> latest;
  std::error_code absent;
  for (const auto& entry : std::filesystem::directory_iterator(folder, absent)) {
    if (entry.path().extension() == checkpoint_extension) {
      latest = std::max(latest, std::optional(entry.last_write_time(absent)));
    }
  }
  return latest;
}

}  // namespace gridwalk
