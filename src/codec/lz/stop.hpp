#pragma once

#include "billow/ir.hpp"

namespace billow::codec {

/// Why a decode stopped. Of two faults in a chunk, the later one here gives its status, since it
/// may cause the other.
enum class Stop : u32 {
  running,
  landed,  ///< At the start of another span.
  finished,
  finished_before_junk,  ///< Bytes that are not a gzip member follow.
  starved,               ///< It can go on with more input.
  tired,                 ///< It has gone too far without landing.
  full,                  ///< It can go on with more room.

  bad_checksum,
  bad_size,
  beyond_window,  ///< A valid match reaches further back than the history that is kept.
  bad_offset,
  truncated,
  too_big,
  needs_dictionary,
  bad_magic,
  junk_after_frame,
  bad_frame_header,
  bad_block_header,
  bad_table,
  bad_symbols,
};

inline constexpr Stop first_fault = Stop::bad_checksum;

}  // namespace billow::codec
