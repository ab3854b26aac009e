#pragma once

#include <algorithm>
#include <array>

#include "billow/decompress.hpp"

namespace billow::codec {

/// Why a decode stopped. Those from `first_fault` on are faults in the input. Of two faults in a
/// chunk, the later one in this list gives its status, since it may have caused the other.
enum class Stop : u32 {
  running,
  reached_next_span,
  finished,
  finished_before_stray_bytes,  ///< The output is whole, and other bytes follow.
  needs_input,
  work_limit,  ///< It has done as much as one dispatch may.
  needs_room,

  bad_checksum,
  bad_size,
  beyond_window,  ///< A valid match reaches further back than the history that is kept.
  bad_offset,
  truncated,
  too_big,
  long_header,
  long_window,
  needs_dictionary,
  bad_magic,
  bytes_after_frame,
  bad_frame_header,
  bad_block_header,
  bad_table,
  bad_symbols,
};

inline constexpr Stop first_fault = Stop::bad_checksum;

/// What a chunk's stop means to the caller. Any other means that it is corrupt.
inline constexpr std::array<std::pair<Stop, ChunkStatus>, 8> statuses{{
    {Stop::finished, ChunkStatus::ok},
    {Stop::finished_before_stray_bytes, ChunkStatus::stray_bytes},
    {Stop::work_limit, ChunkStatus::over_limit},
    {Stop::long_header, ChunkStatus::over_limit},
    {Stop::long_window, ChunkStatus::over_limit},
    {Stop::truncated, ChunkStatus::truncated},
    {Stop::bad_checksum, ChunkStatus::bad_checksum},
    {Stop::needs_dictionary, ChunkStatus::needs_dictionary},
}};

inline ChunkStatus status_of(Stop stop) {
  const auto found = std::ranges::find(statuses, stop, &std::pair<Stop, ChunkStatus>::first);
  return found != statuses.end() ? found->second : ChunkStatus::corrupt;
}

}  // namespace billow::codec
