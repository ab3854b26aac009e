#pragma once

#include "billow/billow.hpp"

namespace billow::codec {

/// How a sequence is stored: a vector, so that it moves in one access.
using PackedSequence = Vec4<u32>;

/// A run of literals and then a match: the form that every format is decoded to. It starts where
/// the one before it ends, and is never empty. Positions are in the output.
struct Sequence {
  Val<u32> end;
  Val<u32> match_begin;
  Val<u32> literal_bias;  ///< Added to a literal's position, it gives the literal's place.
  Val<u32> offset;

  /// From the position where the match begins, and the place where the literals end.
  static Sequence at(const Val<u32>& match_begin, const Val<u32>& literals_end,
                     const Val<u32>& length, const Val<u32>& offset) {
    return {match_begin + length, match_begin, literals_end - match_begin, offset};
  }
  static Sequence unpack(const Val<PackedSequence>& packed) {
    return {packed.x, packed.y, packed.z, packed.w};
  }
  Val<PackedSequence> pack() const { return {{end, match_begin, literal_bias, offset}}; }
};

}  // namespace billow::codec
