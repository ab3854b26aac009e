#pragma once

/// What zstd and LZ4 share: each frame starts with a magic number, and skippable frames may lie
/// between them (RFC 8878, 3.1.2).

#include "codec/lz/walk.hpp"

namespace billow::codec {

inline constexpr u32 skippable_magic = 0x184D2A50;
inline constexpr u32 skippable_mask = 0xFFFFFFF0;

/// The step between frames, and over a skippable one. For a frame whose magic number `is_known`, it
/// calls `read_header`.
Walk::Case between_frames(Walk& walk,
                          const std::function<Val<bool>(const Val<u32>& magic)>& is_known,
                          const std::function<void(const Val<u32>& magic)>& read_header);

}  // namespace billow::codec
