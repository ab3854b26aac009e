#include <algorithm>
#include <cmath>
#include <utility>

#include "billow/scalars.hpp"

namespace billow {
namespace {

template <int exponent_bits>
struct Layout {
  static constexpr int fraction_bits = 15 - exponent_bits;
  static constexpr int bias = (1 << (exponent_bits - 1)) - 1;
  static constexpr u32 infinity = 0x8000 - (1U << fraction_bits);
  static constexpr u32 nan = 0x7FFF;
};

}  // namespace

template <int exponent_bits>
Half<exponent_bits>::Half(f32 value) {
  using L = Layout<exponent_bits>;
  u32 magnitude = std::isnan(value) ? L::nan : L::infinity;
  if (std::isfinite(value)) {
    // Subnormals have the least exponent. A significand that rounds up carries into the exponent.
    const int exponent = std::max(std::ilogb(value), 1 - L::bias);
    const f64 significand = std::ldexp(f64{std::abs(value)}, L::fraction_bits - exponent);
    magnitude =
        std::min(L::infinity, (static_cast<u32>(exponent + L::bias - 1) << L::fraction_bits) +
                                  static_cast<u32>(std::nearbyint(significand)));
  }
  bits = static_cast<u16>(magnitude | (std::signbit(value) ? 0x8000 : 0));
}

template <int exponent_bits>
Half<exponent_bits>::operator f32() const {
  using L = Layout<exponent_bits>;
  const int magnitude = bits & 0x7FFF;
  const int exponent = std::max(magnitude >> L::fraction_bits, 1);
  const int significand = magnitude - ((exponent - 1) << L::fraction_bits);
  f32 value = std::ldexp(static_cast<f32>(significand), exponent - L::bias - L::fraction_bits);
  if (std::cmp_greater_equal(magnitude, L::infinity)) {
    value = std::cmp_equal(magnitude, L::infinity) ? INFINITY : NAN;
  }
  return std::copysign(value, (bits & 0x8000) == 0 ? 1.0F : -1.0F);
}

template struct Half<5>;
template struct Half<8>;

}  // namespace billow
