#pragma once

/// The LZ4 frame format, and its legacy form. A raw block counts as a frame of its own.

#include "codec/lz/walk.hpp"

namespace billow::codec::lz4 {

/// The `OpenBlock::span` of a block that has produced nothing yet.
inline constexpr u32 no_span = ~u32{0};

struct Visitor {
  /// Gets a block with a checksum, which follows it, before the block is entered.
  std::function<void(const Val<u32>& begin, const Val<u32>& end)> checked_block;
  /// Moves the cursor on through the block that it is in, whose end may lie past the input. Returns
  /// whether it got there.
  std::function<Val<bool>(const Val<u32>& end)> block;
  std::function<void(const Val<u32>& checksum)> frame_end;
};

/// Passes over one header or end mark, or part of a block.
void step(Walk& walk, const Visitor& visitor);

}  // namespace billow::codec::lz4
