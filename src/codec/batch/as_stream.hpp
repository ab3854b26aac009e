#pragma once

#include "codec/batch/engine.hpp"

namespace billow::codec {

struct StreamedChunk {
  ChunkResult result;
  u32 consumed = 0;
};

/// Decodes or measures a chunk that is too much for a wave, a slab at a time.
StreamedChunk decode_as_stream(const Device& device, const FormatRow& format,
                               DecompressOptions options, const BatchBuffers& buffers,
                               const Chunk& chunk);

}  // namespace billow::codec
