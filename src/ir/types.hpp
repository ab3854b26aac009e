#pragma once

/// What there is to know about each scalar type.

#include <array>

#include "billow/ir.hpp"

namespace billow::ir {

inline constexpr std::array scalar_types{Type::boolean, Type::u32,  Type::i32, Type::f32, Type::u64,
                                         Type::u8,      Type::i8,   Type::u16, Type::i16, Type::i64,
                                         Type::f16,     Type::bf16, Type::f64};

constexpr bool is_half(Type type) {
  return type == Type::f16 || type == Type::bf16;
}

constexpr bool is_float(Type type) {
  return is_half(type) || type == Type::f32 || type == Type::f64;
}

constexpr bool is_signed_integer(Type type) {
  return type == Type::i8 || type == Type::i16 || type == Type::i32 || type == Type::i64;
}

constexpr u32 byte_size(Type type) {
  if (type == Type::u8 || type == Type::i8) {
    return 1;
  }
  if (type == Type::u16 || type == Type::i16 || is_half(type)) {
    return 2;
  }
  return type == Type::u64 || type == Type::i64 || type == Type::f64 ? 8 : 4;
}

constexpr u32 bit_size(Type type) {
  return 8 * byte_size(type);
}

/// Whether it is smaller than a 32-bit word.
constexpr bool is_narrow(Type type) {
  return byte_size(type) < 4;
}

/// The 32-bit words that a value takes as an argument, or in a printed line.
constexpr u32 word_count(Type type) {
  return byte_size(type) == 8 ? 2 : 1;
}

/// The type in which a narrow one is computed. Any other is its own.
constexpr Type widened(Type type) {
  if (!is_narrow(type)) {
    return type;
  }
  return is_half(type) ? Type::f32 : is_signed_integer(type) ? Type::i32 : Type::u32;
}

/// The unsigned integer of the same size.
constexpr Type unsigned_of(Type type) {
  const u32 size = byte_size(type);
  return size == 1 ? Type::u8 : size == 2 ? Type::u16 : size == 4 ? Type::u32 : Type::u64;
}

constexpr u64 all_ones(Type type) {
  return type == Type::boolean ? 1 : ~u64{0} >> (64 - bit_size(type));
}

constexpr u64 sign_bit(Type type) {
  return u64{1} << (bit_size(type) - 1);
}

/// The bits of a float's fraction.
constexpr int fraction_bits(Type type) {
  return type == Type::bf16 ? 7 : type == Type::f16 ? 10 : type == Type::f32 ? 23 : 52;
}

constexpr u64 infinity_bits(Type type) {
  return sign_bit(type) - (u64{1} << fraction_bits(type));
}

/// Whether a device with these limits has the type.
constexpr bool exists_on(const Limits& limits, Type type) {
  return type == Type::f64 ? limits.float64 : byte_size(type) < 8 || limits.int64;
}

}  // namespace billow::ir
