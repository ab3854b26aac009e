#include "ir/evaluate.hpp"

namespace billow::ir::eval {
namespace {

constexpr u32 sign_bit = 1U << 31;

/// Whether an integer division has no ordinary answer.
template <class T>
bool undivided(T a, T b) {
  return b == 0 || (std::is_signed_v<T> && a == std::numeric_limits<T>::min() && b == T(-1));
}

u64 all_ones(Type type) {
  if (type == Type::boolean) {
    return 1;
  }
  return type == Type::u64 ? ~u64{0} : ~u32{0};
}

u64 shift_count(const Operands& in) {
  return in.bits[1] & (in.type == Type::u64 ? 63 : 31);
}

/// The bits of a field, which ends with the word at the latest.
u64 field_mask(u64 offset, u64 count) {
  return (((u64{1} << std::min<u64>(count, 32)) - 1) << std::min<u64>(offset, 32)) & ~u32{0};
}

template <class To>
To saturate(f32 value) {
  using Range = std::numeric_limits<To>;
  if (std::isnan(value)) {
    return 0;
  }
  if (value >= static_cast<f32>(Range::max())) {
    return Range::max();
  }
  return value <= static_cast<f32>(Range::min()) ? Range::min() : static_cast<To>(value);
}

}  // namespace

u64 div(const Operands& in) {
  return binary<[]<class T>(T a, T b) {
    return std::is_integral_v<T> && undivided(a, b) ? a : a / b;
  }>(in);
}

u64 rem(const Operands& in) {
  return binary<[]<class T>(T a, T b) {
    if constexpr (std::is_integral_v<T>) {
      return undivided(a, b) ? T{0} : a % b;
    } else {
      return std::fmod(a, b);
    }
  }>(in);
}

u64 neg(const Operands& in) {
  return in.type == Type::f32 ? in.bits[0] ^ sign_bit : (0 - in.bits[0]) & all_ones(in.type);
}

u64 abs(const Operands& in) {
  return (in.bits[0] & sign_bit) != 0 ? neg(in) : in.bits[0];
}

u64 bit_not(const Operands& in) {
  return in.bits[0] ^ all_ones(in.type);
}

u64 shl(const Operands& in) {
  return (in.bits[0] << shift_count(in)) & all_ones(in.type);
}

u64 shr(const Operands& in) {
  return in.type == Type::i32 ? to_bits(from_bits<i32>(in.bits[0]) >> shift_count(in))
                              : in.bits[0] >> shift_count(in);
}

u64 extract_bits(const Operands& in) {
  return (in.bits[0] & field_mask(in.bits[1], in.bits[2])) >> std::min<u64>(in.bits[1], 32);
}

u64 insert_bits(const Operands& in) {
  const u64 mask = field_mask(in.bits[2], in.bits[3]);
  return (in.bits[0] & ~mask) | ((in.bits[1] << std::min<u64>(in.bits[2], 32)) & mask);
}

u64 reverse_bits(const Operands& in) {
  u64 reversed = 0;
  for (u32 bit = 0; bit < 32; ++bit) {
    reversed |= ((in.bits[0] >> bit) & 1) << (31 - bit);
  }
  return reversed;
}

u64 convert(const Operands& in) {
  return with_type(in.type, [&]<class From>(From) {
    const From value = from_bits<From>(in.bits[0]);
    if (in.result == Type::boolean) {
      return to_bits(value != 0);
    }
    return with_type(in.result, [&]<class To>(To) {
      if constexpr (std::is_floating_point_v<From> && std::is_integral_v<To>) {
        return to_bits(saturate<To>(value));
      } else {
        return to_bits(static_cast<To>(value));
      }
    });
  });
}

u64 fma(const Operands& in) {
  return to_bits(
      std::fma(from_bits<f32>(in.bits[0]), from_bits<f32>(in.bits[1]), from_bits<f32>(in.bits[2])));
}

}  // namespace billow::ir::eval
