#include "engine/store/frames.hpp"

#include <bit>
#include <cstring>
#include <optional>

#include "engine/study/hash.hpp"

namespace gridwalk {
namespace {

static_assert(std::endian::native == std::endian::little, "stored numbers are little-endian");

constexpr std::string_view mark = "\x89GW1";

struct [[gnu::packed]] Header {
  FrameKind kind;
  std::uint64_t length;
  std::uint64_t checksum;
};

constexpr std::size_t overhead = mark.size() + sizeof(Header);

std::uint64_t checksum(FrameKind kind, std::string_view payload) {
  return stable_hash(payload, static_cast<std::uint64_t>(kind));
}

struct Frame {
  FrameKind kind;
  std::string_view payload;
};

std::optional<Frame> frame_at(std::string_view bytes) {
  if (bytes.size() < overhead || !bytes.starts_with(mark)) {
    return {};
  }
  Header header{};
  std::memcpy(&header, bytes.data() + mark.size(), sizeof header);
  const std::string_view payload = bytes.substr(overhead, header.length);
  if (payload.size() != header.length || checksum(header.kind, payload) != header.checksum) {
    return {};
  }
  return Frame{header.kind, payload};
}

}  // namespace

void append_frame(std::string& bytes, FrameKind kind, std::string_view payload) {
  const Header header{kind, payload.size(), checksum(kind, payload)};
  bytes += mark;
  bytes.append(reinterpret_cast<const char*>(&header), sizeof header);
  bytes += payload;
}

std::vector<std::size_t> read_frames(
    std::string_view bytes, const std::function<void(FrameKind, std::string_view)>& visit) {
  std::vector<std::size_t> damage;
  std::size_t intact_end = 0;
  for (std::size_t at = 0; at < bytes.size();) {
    const std::optional<Frame> frame = frame_at(bytes.substr(at));
    if (!frame) {
      at = bytes.find(mark, at + 1);
      continue;
    }
    if (at != intact_end) {
      damage.push_back(intact_end);
    }
    visit(frame->kind, frame->payload);
    at = intact_end = at + overhead + frame->payload.size();
  }
  return damage;
}

}  // namespace gridwalk
