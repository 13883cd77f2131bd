#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

namespace gridwalk {

enum class FrameKind : std::uint8_t {
  owner,      ///< Opens a segment: "PID HOST".
  heartbeat,  ///< Makes the segment grow while its owner lives.
  closed,     ///< The owner left in good order.
  record,
};

/// Appends: a 4-byte mark, the kind, the payload's 8-byte length, its 8-byte checksum, the payload.
void append_frame(std::string& bytes, FrameKind kind, std::string_view payload);

/// Calls `visit` for each intact frame, and returns the offsets of the damage between them.
/// Bytes after the last intact frame are no damage: a writer was cut off there.
std::vector<std::size_t> read_frames(std::string_view bytes,
                                     const std::function<void(FrameKind, std::string_view)>& visit);

}  // namespace gridwalk
