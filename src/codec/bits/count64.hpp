#pragma once

/// 64-bit arithmetic in two words, since not every device has `u64`.

#include "billow/billow.hpp"

namespace billow::codec {

BILLOW_STRUCT(Count64, (u32, low), (u32, high));

inline Count64 to_count64(u64 value) {
  return {static_cast<u32>(value), static_cast<u32>(value >> 32)};
}

inline Val<Count64> operator+(const Val<Count64>& a, const Val<Count64>& b) {
  const Val<u32> low = a.low + b.low;
  return {{low, a.high + b.high + convert<u32>(low < a.low)}};
}

inline Val<Count64> operator*(const Val<Count64>& a, const Val<Count64>& b) {
  return {{a.low * b.low, mul_hi(a.low, b.low) + a.low * b.high + a.high * b.low}};
}

inline Val<Count64> operator^(const Val<Count64>& a, const Val<Count64>& b) {
  return {{a.low ^ b.low, a.high ^ b.high}};
}

/// For a count from 1 to 63.
inline Val<Count64> operator>>(const Val<Count64>& a, u32 count) {
  if (count >= 32) {
    return {{a.high >> (count - 32), 0}};
  }
  return {{funnel_shr(a.low, a.high, count), a.high >> count}};
}

/// For a count from 1 to 31.
inline Val<Count64> rotate_left(const Val<Count64>& a, u32 count) {
  return {{funnel_shr(a.high, a.low, 32 - count), funnel_shr(a.low, a.high, 32 - count)}};
}

}  // namespace billow::codec
