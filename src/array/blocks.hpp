#pragma once

/// The framing that HDF5's LZ4 and bitshuffle filters share. All of its numbers are big-endian:
///
///     decoded size (8 bytes), block size (4), then for each block its stored size (4) and bytes
///
/// The blocks cover the decoded size, rounded down to a granule. What is left follows them as it
/// is.

#include "billow/billow.hpp"

namespace billow::array {

/// A chunk's header, and what was found after it.
BILLOW_STRUCT(BlockedChunk, (ChunkStatus, status), (u32, decoded_bytes), (u32, block_bytes),
              (u32, blocks), (u32, tail_offset));
BILLOW_STRUCT(StoredBlock, (u32, offset), (u32, size));

struct BlockList {
  std::vector<BlockedChunk> chunks;
  std::vector<StoredBlock> blocks;  ///< Those of each chunk in turn, or none if a chunk is bad.
};

/// Walks the framing of these chunks of a buffer that fits one binding. One that would decode to
/// more than `room` is corrupt.
BlockList list_blocks(const Device& device, const Buffer<std::byte>& bytes,
                      std::span<const Extent> chunks, u32 granule, u32 room);

Kernel list_blocks_kernel();

}  // namespace billow::array
