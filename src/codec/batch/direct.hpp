#pragma once

/// The path for a batch of very many raw blocks: one subgroup a chunk, and no waves
/// (lz/direct.hpp).

#include "codec/batch/engine.hpp"
#include "codec/wave/decoder.hpp"

namespace billow::codec {

/// The largest slot that this path should take from a batch, or zero if it should take none.
u64 largest_direct_slot(std::span<const Chunk> chunks, const RowChoice& choice);

/// Decodes the chunks whose slots have at most `largest_slot` bytes. The others are `deferred`, and
/// so are any that are not valid; the size of each is what has been written all the same.
std::vector<ChunkResult> decode_directly(const Decoder& decoder, const BatchBuffers& buffers,
                                         std::span<const Chunk> chunks, u64 largest_slot);

}  // namespace billow::codec
