#pragma once

/// What the serial walk of a block hands on, and how a sequence is read from that.

#include "codec/bits/backward_reader.hpp"
#include "codec/entropy/fse.hpp"
#include "codec/formats/zstd/frames.hpp"
#include "codec/lz/sequence.hpp"

namespace billow::codec::zstd {

/// One sequence's entries, and `BackwardReader::low` just before its extra bits. It waits in the
/// sequence's own place.
struct States {
  Val<u32> literal_length;
  Val<u32> offset;
  Val<u32> match_length;
  Val<u32> low;

  static States unpack(const Val<PackedSequence>& packed) {
    return {packed.x, packed.y, packed.z, packed.w};
  }
  Val<PackedSequence> pack() const { return {{literal_length, offset, match_length, low}}; }
};

struct SequenceValues {
  Val<u32> offset_value;
  Val<u32> match_length;
  Val<u32> literal_length;
};

/// The 32 bits below the bit `top`.
inline Val<u32> bits_below(const In<u32>& input, const Val<u32>& top) {
  return funnel_shr(input[(top >> 5) - 1], input[top >> 5], top);
}

/// RFC 8878, 3.1.1.3.2.1.2.
inline SequenceValues values_of(const States& states, const In<u32>& input) {
  const Val<u32> top = states.low + BackwardReader::peek_bits;
  const Val<u32> for_lengths = bits_below(input, top - FseEntry::extra_bits.of(states.offset));
  return {FseEntry::value(states.offset, bits_below(input, top)),
          FseEntry::value(states.match_length, for_lengths) + min_match,
          FseEntry::value(states.literal_length,
                          for_lengths << FseEntry::extra_bits.of(states.match_length))};
}

/// The bytes that a block produces, given what its sequences come to. It stops the walk if they are
/// too many.
inline Val<u32> block_bytes(Walk& walk, const Val<Block>& block, const Val<u32>& bytes,
                            const Val<u32>& literals) {
  const Val<u32> all = bytes + (block.literals.count - literals);
  walk.stop_if(literals > block.literals.count || max(bytes, all) > walk.cursor.frame.max_block,
               Stop::bad_symbols);
  return all;
}

}  // namespace billow::codec::zstd
