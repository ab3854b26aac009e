#pragma once

/// The integers in host memory.

#include <span>
#include <vector>

#include "codec/bits/field.hpp"

namespace billow::codec {

using View = std::span<const std::byte>;
using Data = std::vector<std::byte>;

inline u64 little_endian(View bytes) {
  u64 value = 0;
  for (std::size_t at = bytes.size(); at-- > 0;) {
    value = value << 8 | std::to_integer<u64>(bytes[at]);
  }
  return value;
}

/// Any bytes past the eighth are zero.
inline void append_little_endian(Data& to, u64 value, u32 bytes) {
  for (; bytes > 0; --bytes, value >>= 8) {
    to.push_back(static_cast<std::byte>(value));
  }
}

inline u32 bits_of(u64 word, const Field& field) {
  return static_cast<u32>((word >> field.first) & ((u64{1} << field.bits) - 1));
}

}  // namespace billow::codec
