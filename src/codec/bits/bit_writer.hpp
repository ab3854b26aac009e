#pragma once

/// Writing bits, the lowest first, into words that start as zeros. Words are combined by
/// `atomic_or`, so any lanes may write any parts of a stream, in any order.

#include <functional>
#include <vector>

#include "billow/billow.hpp"

namespace billow::codec {

/// Fewer than 32 bits. `value` has none set above them.
BILLOW_STRUCT(BitCode, (u32, value), (u32, bits));

/// One code and then another, where their bits together are still fewer than 32.
inline Val<BitCode> joined(const Val<BitCode>& first, const Val<BitCode>& second) {
  return {{first.value | second.value << first.bits, first.bits + second.bits}};
}

/// A stream of bits that starts at a word of a buffer.
struct BitStream {
  Array<u32> words;
  Val<u32> first_word;

  /// All lanes set the bytes from `begin` to at least `end` to zero, and keep those before.
  void clear(const Val<u32>& begin, const Val<u32>& end) const;

  /// One lane writes one code.
  void put(const Val<u32>& at, const Val<BitCode>& code) const;

  using CodesOf = std::function<std::vector<Val<BitCode>>(const Val<u32>& item)>;
  /// All lanes write the codes of `count` items from bit `at` on, and get the bit after them. Each
  /// lane takes a run of `items_per_lane` at a time.
  Val<u32> put_together(const Val<u32>& at, const Val<u32>& count, u32 items_per_lane,
                        const CodesOf& codes_of) const;
  /// One round of that: each lane's codes follow those of the lane before it.
  Val<u32> put_in_turn(const Val<u32>& at, const std::vector<Val<BitCode>>& codes) const;
};

/// One lane writes codes one after another.
class BitWriter {
 public:
  BitWriter(const BitStream& stream, const Val<u32>& at)
      : stream_(stream), word_(stream.first_word + (at >> 5)), filled_(at & 31) {}

  void put(const Val<u32>& value, const Val<u32>& bits);
  /// Writes what `put` has held back, and returns the bit after it.
  Val<u32> finish();

 private:
  BitStream stream_;
  Var<u32> word_;
  Var<u32> filled_;
  Var<u32> pending_;
};

inline Val<u32> bytes_for_bits(const Val<u32>& bits) {
  return (bits + 7) >> 3;
}

}  // namespace billow::codec
