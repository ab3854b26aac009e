#pragma once

/// Chunks are decoded and encoded in groups. This is what both ways share.

#include "array/grid.hpp"
#include "codec/filter/shuffle.hpp"

namespace billow::array {

/// There are at most four buffers at once: a group as it was stored, before and after one step, and
/// the next group. Each takes up to one part in this many of the budget, and a codec takes half.
inline constexpr u64 buffer_share = 8;
/// What a chunk is counted as, however small it is, for the sake of its entries in tables.
inline constexpr u64 least_chunk_bytes = 1024;
inline constexpr u64 checksum_bytes = 4;
/// A bit shuffle works on this many elements at a time.
inline constexpr u32 bit_group = 8;

/// Chunks in one buffer, at some stage of their decoding or encoding.
struct ChunkGroup {
  Buffer<std::byte> bytes;
  std::vector<Extent> extents;
  std::vector<u64> numbers;  ///< For errors.
};

/// The distance from one chunk to the next, where each may have this many bytes.
u64 slot_for(u64 room);
void check_codec(const Codec& codec);
void require_fill_of(const ArrayLayout& layout, const Chunking& chunking);
void require_bindable(const Device& device, u64 chunk_bytes);

/// Checks the chunks, and gives each its true size or marks it as absent.
std::vector<StoredChunk> with_sizes(const ChunkGrid& grid, std::span<const Source> sources,
                                    std::span<const StoredChunk> chunks);
/// For chunks that lie one after another in `bytes`.
ChunkGroup group_of(std::span<const StoredChunk> chunks, const Buffer<std::byte>& bytes);

/// Starts to move each job's bytes from one buffer to another, undoing its shuffle.
void run_filter(const Device& device, std::vector<codec::FilterJob> jobs,
                const Buffer<std::byte>& from, const Buffer<std::byte>& to);
codec::FilterJob job_for(u64 from, u64 to, u64 bytes, const codec::Shuffle& shuffle = {});

}  // namespace billow::array
