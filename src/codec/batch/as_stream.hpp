#pragma once

#include "billow/decompress.hpp"

namespace billow::codec {

/// Decodes a chunk that is too much for a wave, a slab at a time. With no `slot`, it only measures.
ChunkResult decode_as_stream(const Device& device, DecompressOptions options,
                             const Buffer<std::byte>& input,
                             const std::optional<Buffer<std::byte>>& slot, u32& consumed);

}  // namespace billow::codec
