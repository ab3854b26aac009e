#pragma once

/// The number types of host and device.

#include <cstdint>

namespace billow {

using u8 = std::uint8_t;
using i8 = std::int8_t;
using u16 = std::uint16_t;
using i16 = std::int16_t;
using u32 = std::uint32_t;
using i32 = std::int32_t;
using u64 = std::uint64_t;
using i64 = std::int64_t;
using f32 = float;
using f64 = double;

/// A 16-bit float as the host holds it. Convert it to `f32` to compute with it there.
template <int exponent_bits>
struct Half {
  Half() = default;
  /// The nearest value, with ties to even.
  explicit Half(f32 value);
  explicit operator f32() const;

  friend bool operator==(Half a, Half b) { return static_cast<f32>(a) == static_cast<f32>(b); }

  u16 bits;
};

/// IEEE 754's binary16.
using f16 = Half<5>;
/// The upper half of an `f32`.
using bf16 = Half<8>;

extern template struct Half<5>;
extern template struct Half<8>;

}  // namespace billow
