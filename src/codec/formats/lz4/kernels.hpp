#pragma once

#include "billow/kernel.hpp"

namespace billow::codec::lz4 {

inline constexpr u32 lanes = 128;
inline constexpr u32 segment_bytes = 256;
/// A job that is split has a slot for one span in each section of its input: just under a window.
inline constexpr u32 section_bytes = (lanes - 2) * segment_bytes;

/// Starts a span at the last header or block that begins in each section.
extern const Kernel split_spans;
/// Turns a span of frames, or a raw block, into sequences. Their literals stay in the input.
extern const Kernel decode_spans;

}  // namespace billow::codec::lz4
