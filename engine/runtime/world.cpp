#include "engine/runtime/world.hpp"

#include <algorithm>
#include <array>
#include <climits>
#include <cstdlib>
#include <list>
#include <thread>

#include <fmt/format.h>
#include <mpi.h>

#include "engine/study/stopwatch.hpp"

namespace gridwalk {
namespace {

bool has_launcher() {
  constexpr std::array variables{"OMPI_COMM_WORLD_SIZE", "PMIX_RANK", "PMI_RANK"};
  return std::ranges::any_of(variables, [](auto name) { return std::getenv(name) != nullptr; });
}

bool is_done(MPI_Request& request) {
  int done = 0;
  MPI_Test(&request, &done, MPI_STATUS_IGNORE);
  return done != 0;
}

void await(MPI_Request& request) {
  const double start = steady_seconds();
  while (!is_done(request)) {
    // Ranks that share out a computation mostly arrive together, sooner than a sleep would end.
    const double waited = steady_seconds() - start;
    if (waited < 500e-6) {
      std::this_thread::yield();
    } else {
      std::this_thread::sleep_for(polling_pause(waited));
    }
  }
}

int as_count(std::size_t bytes) {
  if (bytes > INT_MAX) {
    throw std::length_error("a message between ranks may have at most 2 GiB");
  }
  return static_cast<int>(bytes);
}

std::string as_text(const Bytes& bytes) {
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

}  // namespace

struct World::Transfers {
  struct Transfer {
    std::string bytes;
    MPI_Request request = MPI_REQUEST_NULL;
  };

  std::list<Transfer> outgoing;
  std::list<Transfer> incoming;
};

std::chrono::microseconds polling_pause(double seconds_waited) {
  return std::chrono::microseconds(
      static_cast<int>(std::clamp(seconds_waited * 1e6 / 8, 20.0, 2e3)));
}

World::World() {
  if (!has_launcher()) {
    return;
  }
  int provided = 0;
  MPI_Init_thread(nullptr, nullptr, MPI_THREAD_FUNNELED, &provided);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank_);
  MPI_Comm_size(MPI_COMM_WORLD, &size_);
  transfers_ = std::make_unique<Transfers>();
}

World::~World() {
  if (transfers_) {
    for (auto& transfer : transfers_->outgoing) {
      await(transfer.request);
    }
    MPI_Finalize();
  }
}

std::vector<Bytes> World::exchange(std::span<const std::byte> mine) {
  return exchange(mine, ExitStatus::done);
}

std::vector<Bytes> World::exchange(std::span<const std::byte> mine, ExitStatus status) {
  if (size_ == 1) {
    return {to_bytes(mine)};
  }
  struct Header {
    std::uint64_t bytes;
    ExitStatus status;
  };
  const Header header{mine.size(), status};
  std::vector<Header> headers(size_);
  MPI_Request request = MPI_REQUEST_NULL;
  MPI_Iallgather(&header, sizeof header, MPI_BYTE, headers.data(), sizeof header, MPI_BYTE,
                 MPI_COMM_WORLD, &request);
  await(request);

  std::vector<int> counts;
  std::vector<int> offsets;
  std::size_t total = 0;
  for (const Header& other : headers) {
    offsets.push_back(as_count(total));
    counts.push_back(as_count(other.bytes));
    total += other.bytes;
  }
  Bytes all(total);
  MPI_Iallgatherv(mine.data(), counts[rank_], MPI_BYTE, all.data(), counts.data(), offsets.data(),
                  MPI_BYTE, MPI_COMM_WORLD, &request);
  await(request);
  std::vector<Bytes> parts;
  parts.reserve(size_);
  for (int from = 0; from < size_; ++from) {
    parts.push_back(to_bytes(std::span(all).subspan(offsets[from], counts[from])));
  }

  // A fault outranks a stop, and the lowest rank speaks for those that share it.
  const auto worst = std::ranges::min_element(headers, {}, [](const Header& other) {
    return std::pair(other.status == ExitStatus::done, other.status == ExitStatus::stopped);
  });
  if (worst->status != ExitStatus::done) {
    has_failed_ = true;
    const auto from = worst - headers.begin();
    throw Failure(worst->status,
                  (from > 0 ? fmt::format("rank {}: ", from) : "") + as_text(parts[from]));
  }
  return parts;
}

std::vector<std::string> World::gather(std::string_view mine) {
  std::vector<std::string> texts;
  std::ranges::transform(exchange(std::as_bytes(std::span(mine))), std::back_inserter(texts),
                         as_text);
  return texts;
}

void World::together(const std::function<void()>& step) {
  try {
    step();
  } catch (...) {
    if (!has_failed_) {
      const Failure failure = current_failure();
      exchange(std::as_bytes(std::span(std::string_view(failure.what()))), failure.status());
    }
    throw;
  }
  exchange({});
}

void World::send(int to, std::string message) {
  const int count = as_count(message.size());
  auto& transfer = transfers_->outgoing.emplace_back(Transfers::Transfer{std::move(message)});
  MPI_Isend(transfer.bytes.data(), count, MPI_BYTE, to, 0, MPI_COMM_WORLD, &transfer.request);
}

std::optional<std::string> World::receive() {
  if (size_ == 1) {
    return {};
  }
  auto& [outgoing, incoming] = *transfers_;
  outgoing.remove_if([](auto& transfer) { return is_done(transfer.request); });
  // Open MPI's probe looks before it makes progress, so a new message shows only the second time.
  for (int misses = 0; misses < 2;) {
    int found = 0;
    MPI_Message message = MPI_MESSAGE_NULL;
    MPI_Status status;
    MPI_Improbe(MPI_ANY_SOURCE, 0, MPI_COMM_WORLD, &found, &message, &status);
    if (found == 0) {
      ++misses;
      continue;
    }
    int count = 0;
    MPI_Get_count(&status, MPI_BYTE, &count);
    auto& transfer = incoming.emplace_back(Transfers::Transfer{std::string(count, '\0')});
    MPI_Imrecv(transfer.bytes.data(), count, MPI_BYTE, &message, &transfer.request);
  }
  if (incoming.empty() || !is_done(incoming.front().request)) {
    return {};
  }
  std::string whole = std::move(incoming.front().bytes);
  incoming.pop_front();
  return whole;
}

bool World::is_transferring() const {
  return transfers_ && !(transfers_->outgoing.empty() && transfers_->incoming.empty());
}

std::string World::mpi_version() {
  // The standard allows this call before MPI starts.
  std::array<char, MPI_MAX_LIBRARY_VERSION_STRING> buffer{};
  int length = 0;
  MPI_Get_library_version(buffer.data(), &length);
  const std::string version = buffer.data();
  return version.substr(0, version.find_first_of(",\n"));
}

}  // namespace gridwalk
