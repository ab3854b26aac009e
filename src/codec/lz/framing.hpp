#pragma once

/// What zstd and LZ4 frames share: magic numbers, skippable frames, and blocks that state their
/// size, so that one lane can cut a job into spans.

#include <string>

#include "codec/lz/walk.hpp"

namespace billow::codec {

inline constexpr u32 skippable_magic = 0x184D2A50;
inline constexpr u32 skippable_mask = 0xFFFFFFF0;
inline constexpr u32 zstd_magic = 0xFD2FB528;
inline constexpr u32 lz4_magic = 0x184D2204;
inline constexpr u32 lz4_legacy_magic = 0x184C2102;

/// A span is cut once it has this much input, or is known to have this much output.
inline constexpr u32 span_input = 4 << 10;
inline constexpr u32 span_output = 32 << 10;

/// The step between frames, and over a skippable one. For a frame whose magic number `is_known`, it
/// calls `read_header`.
Walk::Case between_frames(Walk& walk,
                          const std::function<Val<bool>(const Val<u32>& magic)>& is_known,
                          const std::function<void(const Val<u32>& magic)>& read_header);

/// A kernel in which one lane a job takes `step` after `step`, and starts spans on the way. The
/// step passes over blocks, and adds to `Walk::done` what their headers tell.
Kernel split_kernel(std::string name, const std::function<void(Walk&)>& step);

}  // namespace billow::codec
