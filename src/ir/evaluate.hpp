#pragma once

/// The reference evaluators of the op table. Values travel as their bits, zero-extended.

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>
#include <type_traits>

#include "ir/types.hpp"

namespace billow::ir {

/// The operands of one evaluation. `type` is the T of the op's signature.
struct Operands {
  Type type;
  Type result;
  const u64* bits;
};

using Evaluator = u64 (*)(const Operands&);

namespace eval {

template <class T>
constexpr T from_bits(u64 bits) {
  if constexpr (std::is_same_v<T, f32>) {
    return std::bit_cast<f32>(static_cast<u32>(bits));
  } else if constexpr (std::is_same_v<T, f64>) {
    return std::bit_cast<f64>(bits);
  } else if constexpr (std::is_class_v<T>) {
    return std::bit_cast<T>(static_cast<u16>(bits));
  } else {
    return static_cast<T>(bits);
  }
}

template <class T>
constexpr u64 to_bits(T value) {
  if constexpr (sizeof(T) == sizeof(u32)) {
    return std::bit_cast<u32>(value);
  } else {
    return std::bit_cast<u64>(value);
  }
}

/// Calls `use` with the number that these bits are. A narrow one comes widened to 32 bits, and a
/// boolean as `u32`.
template <class Use>
auto with_value(Type type, u64 bits, Use use) {
  // clang-format off
  switch (type) {
    case Type::i8:   return use(i32{from_bits<i8>(bits)});
    case Type::i16:  return use(i32{from_bits<i16>(bits)});
    case Type::i32:  return use(from_bits<i32>(bits));
    case Type::i64:  return use(from_bits<i64>(bits));
    case Type::u64:  return use(bits);
    case Type::f16:  return use(static_cast<f32>(from_bits<f16>(bits)));
    case Type::bf16: return use(static_cast<f32>(from_bits<bf16>(bits)));
    case Type::f32:  return use(from_bits<f32>(bits));
    case Type::f64:  return use(from_bits<f64>(bits));
    default:         return use(from_bits<u32>(bits));
  }
  // clang-format on
}

/// Any number as a `double`, which holds every float exactly.
f64 real_of(Type type, u64 bits);
/// The bits of the nearest value of a float type. A 16-bit one is rounded by way of `f32`.
u64 rounded_to(Type type, f64 value);

/// The bits of `value` as a `type`, which is an integer or a float as `value` is.
template <class T>
u64 result_bits(Type type, T value) {
  if constexpr (std::is_floating_point_v<T>) {
    return rounded_to(type, value);
  } else {
    return static_cast<u64>(value) & all_ones(type);
  }
}

/// Applies `F` to two operands of type T.
template <auto F>
u64 binary(const Operands& in) {
  return with_value(in.type, in.bits[0], [&]<class T>(T a) {
    const T b = with_value(in.type, in.bits[1], [](auto value) { return static_cast<T>(value); });
    return result_bits(in.result, F(a, b));
  });
}

/// Like `binary`, with integers computed as `u64` so that they wrap.
template <auto F>
u64 wrapping(const Operands& in) {
  return is_float(in.type) ? binary<F>(in) : F(in.bits[0], in.bits[1]) & all_ones(in.type);
}

/// Applies `F` to the operands' bits.
template <auto F>
u64 bitwise(const Operands& in) {
  return F(in.bits);
}

/// Applies `F` to one 32-bit word.
template <auto F>
u64 word(const Operands& in) {
  return static_cast<u32>(F(static_cast<u32>(in.bits[0])));
}

/// Applies `F` in double precision, so that an `f32` result is the nearest to the true one.
template <auto F>
u64 real(const Operands& in) {
  return result_bits(in.result, F(real_of(in.type, in.bits[0])));
}

u64 div(const Operands& in);
u64 rem(const Operands& in);
u64 neg(const Operands& in);
u64 abs(const Operands& in);
u64 bit_not(const Operands& in);
u64 shl(const Operands& in);
u64 shr(const Operands& in);
u64 extract_bits(const Operands& in);
u64 insert_bits(const Operands& in);
u64 reverse_bits(const Operands& in);
u64 convert(const Operands& in);
u64 fma(const Operands& in);
u64 pow(const Operands& in);
u64 copysign(const Operands& in);

}  // namespace eval
}  // namespace billow::ir
