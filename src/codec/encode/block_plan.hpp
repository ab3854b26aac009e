#pragma once

/// How chunks are cut into blocks, and those into waves that fit the scratch. It needs no device.

#include "codec/encode/encoder.hpp"
#include "codec/lz/blocks.hpp"

namespace billow::codec {

/// No match reaches back across a multiple of this in its chunk, and a wave ends only at one. So
/// the output does not depend on the size of the waves.
inline constexpr u32 independent_bytes = 1 << 20;

struct BlockRules {
  bool looks_back = true;
  bool frames_each_block = false;
  bool resumes = false;  ///< As in `StreamState`.
  bool pauses = false;
  u64 scratch_per_byte = 0;  ///< For each byte of input.
  u64 scratch_per_block = 0;
  u64 memory = 0;
  u64 binding_bytes = 0;
};

struct BlockWave {
  Extent input;  ///< It covers the whole of each chunk that the wave has a part of.
  std::vector<InputBlock> blocks;  ///< Their `input` counts from the start of that.
  u32 scratch_bytes = 0;           ///< Of input, with the blocks' padding.
  u32 largest_block = 0;
  u64 largest_chunk = 0;
};

std::vector<BlockWave> plan_blocks(std::span<const Extent> chunks, const BlockRules& rules);

}  // namespace billow::codec
