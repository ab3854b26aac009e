#pragma once

/// CRC-32 as arithmetic on polynomials, with the bits reflected as in RFC 1952.

#include "billow/billow.hpp"

namespace billow::codec {

inline constexpr u32 crc32_polynomial = 0xEDB88320;

/// `value` times x.
inline Val<u32> crc32_of_bit(const Val<u32>& value) {
  return (value >> 1) ^ select((value & 1) != 0, crc32_polynomial, 0);
}

/// `value` times x^8: the register after a byte that has been added to it.
inline Val<u32> crc32_of_byte(const Val<u32>& value) {
  Var<u32> crc = value;
  for (u32 bit = 0; bit < 8; ++bit) {
    crc = crc32_of_bit(crc);
  }
  return crc;
}

}  // namespace billow::codec
