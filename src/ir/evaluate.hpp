#pragma once

/// The reference evaluators of the op table. Values travel as their bits, zero-extended.

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>
#include <type_traits>

#include "billow/ir.hpp"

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
  } else {
    return static_cast<T>(bits);
  }
}

template <class T>
constexpr u64 to_bits(T value) {
  if constexpr (sizeof(T) == sizeof(u32)) {
    return std::bit_cast<u32>(value);
  } else {
    return static_cast<u64>(value);
  }
}

/// Calls `use` with a zero of the C++ type that holds `type`. Booleans are held as `u32`.
template <class Use>
u64 with_type(Type type, Use use) {
  switch (type) {
    case Type::i32:
      return use(i32{});
    case Type::f32:
      return use(f32{});
    case Type::u64:
      return use(u64{});
    default:
      return use(u32{});
  }
}

/// Applies `F` to one operand of type T.
template <auto F>
u64 unary(const Operands& in) {
  return with_type(in.type, [&]<class T>(T) { return to_bits(F(from_bits<T>(in.bits[0]))); });
}

/// Applies `F` to two operands of type T.
template <auto F>
u64 binary(const Operands& in) {
  return with_type(in.type, [&]<class T>(T) {
    return to_bits(F(from_bits<T>(in.bits[0]), from_bits<T>(in.bits[1])));
  });
}

/// Like `binary`, with `i32` computed as `u32` so that it wraps.
template <auto F>
u64 wrapping(const Operands& in) {
  return binary<F>({in.type == Type::i32 ? Type::u32 : in.type, in.result, in.bits});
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

/// Applies `F` in double precision, so that the result is the nearest `f32` to the true one.
template <auto F>
u64 real(const Operands& in) {
  return to_bits(static_cast<f32>(F(static_cast<double>(from_bits<f32>(in.bits[0])))));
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

}  // namespace eval
}  // namespace billow::ir
