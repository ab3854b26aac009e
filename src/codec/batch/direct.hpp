#pragma once

/// The path for a batch of very many chunks that need no scratch: one subgroup a chunk, and no
/// waves (lz/direct.hpp).

#include "codec/batch/engine.hpp"
#include "codec/wave/decoder.hpp"

namespace billow::codec {

/// Which chunks of a batch this path takes.
struct DirectShare {
  u64 largest_slot = 0;  ///< Zero if it takes none.
  /// Whether it takes only those that have no less input than room, as stored data has.
  bool only_stored = false;

  bool takes(const Chunk& chunk) const {
    return chunk.slot.size <= largest_slot && chunk.input.size <= 2 * max_row_bytes &&
           (!only_stored || chunk.input.size >= chunk.slot.size);
  }
};

/// It is judged from a sample of the chunks.
DirectShare direct_share(std::span<const Chunk> chunks, bool only_stored, const Crowd& crowd);

/// Decodes the chunks of that share. The others are `deferred`, and so are any that it cannot
/// finish; the size of each is what has been written all the same. Returns the numbers of those.
std::vector<u32> decode_directly(const Decoder& decoder, const BatchBuffers& buffers,
                                 std::span<const Chunk> chunks, const DirectShare& share,
                                 std::vector<ChunkResult>& results);

}  // namespace billow::codec
