#pragma once

/// What the stages of compression hand on. Input is cut into blocks, and each is matched and coded
/// by itself, though its matches may reach into the block before it.

#include "billow/billow.hpp"

namespace billow::codec {

inline constexpr u32 max_block_input = 64 << 10;

/// A block is parsed in sections, one a warp. No match crosses the end of one.
inline constexpr u32 match_section_bytes = 4096;
inline constexpr u32 sections_per_block = max_block_input / match_section_bytes;

inline constexpr u32 shortest_match = 4;
/// No match starts in this many last bytes of a block, so the match finder's loads need no guard.
inline constexpr u32 unsearched_bytes = 20;
/// No match covers this many last bytes of a block. LZ4 requires that.
inline constexpr u32 unmatched_bytes = 5;

namespace block_flag {
inline constexpr u32 starts_chunk = 1;  ///< Its output is the first of a batch's result.
inline constexpr u32 ends_chunk = 2;
inline constexpr u32 opens_frame = 4;
inline constexpr u32 closes_frame = 8;
/// Its chunk continues a stream's last slab, and the stream has already had its header.
inline constexpr u32 resumes = 16;
}  // namespace block_flag

/// `input` is its first byte in the wave's input. `history` is the size of the block before it, if
/// matches may reach there. Each array of the scratch has so much for each byte of input, and
/// `scratch` is the block's place in them. `before` and `after` count the other bytes of its frame
/// that are in this batch or slab.
BILLOW_STRUCT(InputBlock, (u32, input), (u32, size), (u32, history), (u32, scratch), (u32, flags),
              (u32, chunk), (u32, before), (u32, after));

/// What a format's kernels make of a block, without the headers around it. `symbols` is for one of
/// them to tell the next. The rest is for a format that joins its blocks into one: where the first
/// match starts, its length, and where the last ends, which is zero if there is none.
BILLOW_STRUCT(BlockBody, (u32, bytes), (u32, symbols), (u32, first_match), (u32, first_length),
              (u32, matches_end));

/// The scratch has two bytes for each of input, both for a block's body and for its symbols.
inline Val<u32> first_scratch_word(const Val<InputBlock>& block) {
  return block.scratch >> 1;
}

/// What the match finder leaves: each section's matches in order, and how many it has. A match is
/// its start in the block with its length above that, and its distance.
BILLOW_ARGUMENTS(MatchedBlocks, (In<InputBlock>, blocks), (In<u32>, input),
                 (In<Vec2<u32>>, matches), (In<u32>, match_counts));

}  // namespace billow::codec
