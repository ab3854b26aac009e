#pragma once

/// The match finder, which serves every format. Its result is the same on every device.

#include "codec/lz/chains.hpp"

namespace billow::codec {

/// How hard to search, and how to weigh what is found.
///
/// One position in `1 << stride_log` tries `depth` candidates from its chain, and the last match's
/// distance too if `tries_repeat`. They are compared over `compared` bytes, a multiple of 16. Each
/// byte of a match scores 4, and each bit of its distance costs `distance_cost`, or `repeat_cost`.
BILLOW_STRUCT(MatchSearch, (u32, stride_log), (u32, depth), (u32, compared), (u32, window),
              (u32, tries_repeat), (u32, distance_cost), (u32, repeat_cost));

struct MatchSettings {
  Hashing hashing;
  MatchSearch search;
};

/// What a format tells the match finder.
struct MatchCosts {
  u32 window = 0xFFFF;
  bool codes_distances = false;  ///< Whether a near match is cheaper than a far one.
  bool has_repeats = false;      ///< Whether the last match's distance is cheaper still.
  std::array<u32, 9> depths{1, 1, 1, 2, 3, 4, 8, 16, 48};  ///< For each level.
};

MatchSettings match_settings(const MatchCosts& costs, u32 level);

/// The blocks of a wave, and the scratch in which their matches are found.
struct MatchStage {
  Buffer<InputBlock> blocks;
  u32 largest_block = 0;
  Buffer<u32> input;
  Buffer<u32> links;  ///< It is free again afterwards.
  Buffer<Vec2<u32>> matches;
  Buffer<u32> match_counts;

  MatchedBlocks matched() const { return {blocks, input, matches, match_counts}; }
};

void record_matching(Commands& commands, const MatchSettings& settings, const MatchStage& stage);

std::vector<Kernel> match_kernels();

}  // namespace billow::codec
