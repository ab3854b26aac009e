#pragma once

/// A block's sequences, as a format's kernels read them.

#include <functional>

#include "codec/lz/blocks.hpp"

namespace billow::codec {

/// `literals_at` counts from the block's start, and so is zero only for its first sequence.
BILLOW_STRUCT(BlockSequence, (u32, literals_at), (u32, literals), (u32, length), (u32, distance));

/// How a format writes a sequence, as units of one or two bytes.
struct Spelling {
  u32 unit_bytes = 1;
  std::function<Val<u32>(const Val<BlockSequence>&)> size;
  std::function<Val<u32>(const Val<BlockSequence>&, const Val<u32>& index)> unit;
};

/// The block of this workgroup.
class MatchedBlock {
 public:
  /// All lanes call it.
  explicit MatchedBlock(const Parameters<MatchedBlocks>& matched);

  const Val<InputBlock>& block() const { return block_; }
  /// It is uniform. There is one sequence more: the last literals, with a match of no length.
  const Val<u32>& matches() const { return matches_; }

  Val<BlockSequence> sequence(const Val<u32>& index) const;
  /// That of the sequence before, or zero.
  Val<u32> previous_distance(const Val<u32>& index) const;
  Val<u32> literal(const Val<BlockSequence>& sequence, const Val<u32>& index) const;

  /// All lanes write the first `count` sequences to the block's part of `words`, and get the number
  /// of units. Each lane makes whole words, so long and short sequences cost the same by the byte.
  Val<u32> spell(const Val<u32>& count, const Spelling& spelling, const Array<u32>& words) const;

 private:
  Val<u32> count_matches() const;
  Val<Vec2<u32>> match(const Val<u32>& index) const;

  const Parameters<MatchedBlocks>& matched_;
  Val<InputBlock> block_;
  SharedArray<u32> earlier_matches_;  ///< For each section, those of the sections before it.
  Val<u32> matches_;
};

/// The arguments of a kernel that spells each block, to its body or to its symbols.
BILLOW_ARGUMENTS(SpellArguments, (MatchedBlocks, matched), (InOut<u32>, words),
                 (Out<BlockBody>, bodies));

}  // namespace billow::codec
