#pragma once

#include <span>

#include "billow/billow.hpp"

namespace billow::codec {

/// The low `count` bits of `word`, for a count below 32.
inline Val<u32> low_bits(const Val<u32>& word, const Val<u32>& count) {
  return word & ~(~0U << count);
}

/// The place of the highest bit that is set.
inline Val<u32> log2_floor(const Val<u32>& word) {
  return 31 - clz(word);
}

/// Whether any of `bits` is set in `word`.
inline Val<bool> has(const Val<u32>& word, u32 bits) {
  return (word & bits) != 0;
}

/// `value` where `condition` holds, and otherwise zero.
inline Val<u32> value_if(const Val<bool>& condition, u32 value) {
  return select(condition, value, 0);
}

/// The word with its bytes in the other order.
inline Val<u32> swap_bytes(const Val<u32>& word) {
  return (rotl(word, 8) & 0x00FF00FF) | (rotl(word, 24) & 0xFF00FF00);
}

/// A range of the bits of a word.
struct Field {
  u32 first;
  u32 bits;

  Val<u32> of(const Val<u32>& word) const {
    return first + bits == 32 ? word >> first : (word >> first) & ((1U << bits) - 1);
  }
  Val<u32> holding(const Val<u32>& value) const { return value << first; }
};

/// An element of a short host table. It costs a step for each one, so it is not for hot loops.
inline Val<u32> pick(std::span<const u32> table, const Val<u32>& index) {
  Var<u32> found;
  for (u32 at = 0; at < table.size(); ++at) {
    found = select(index == at, table[at], found);
  }
  return found;
}

}  // namespace billow::codec
