#pragma once

/// The LZ4 frame format, and its legacy form.

#include "codec/lz/walk.hpp"

namespace billow::codec::lz4 {

/// A block whose input is all there.
struct Block {
  Val<u32> begin;
  Val<u32> end;
  Val<bool> is_stored;
};

struct Visitor {
  /// May stop the walk, which then stays before the block.
  std::function<void(const Block&)> block;
  std::function<void(const Val<u32>& checksum)> frame_end;
};

/// Passes over one header, block or end mark. A raw block counts as a frame of its own.
void step(Walk& walk, const Visitor& visitor);

}  // namespace billow::codec::lz4
