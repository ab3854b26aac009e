#include "ir/evaluate.hpp"

namespace billow::ir::eval {
namespace {

/// Whether an integer division has no ordinary answer.
template <class T>
bool undivided(T a, T b) {
  return b == 0 || (std::is_signed_v<T> && a == std::numeric_limits<T>::min() && b == T(-1));
}

u64 shift_count(const Operands& in) {
  return in.bits[1] % bit_size(in.type);
}

/// The bits of a field, which ends with the word at the latest.
u64 field_mask(u64 offset, u64 count) {
  return (((u64{1} << std::min<u64>(count, 32)) - 1) << std::min<u64>(offset, 32)) & ~u32{0};
}

u64 saturate(f64 value, Type to) {
  const bool is_signed = is_signed_integer(to);
  const f64 too_large = std::ldexp(1, static_cast<int>(bit_size(to)) - (is_signed ? 1 : 0));
  if (std::isnan(value)) {
    return 0;
  }
  if (value >= too_large) {
    return is_signed ? sign_bit(to) - 1 : all_ones(to);
  }
  return is_signed ? result_bits(to, static_cast<i64>(std::max(value, -too_large)))
                   : static_cast<u64>(std::max(value, 0.0));
}

}  // namespace

f64 real_of(Type type, u64 bits) {
  return with_value(type, bits, [](auto value) { return static_cast<f64>(value); });
}

u64 rounded_to(Type type, f64 value) {
  if (type == Type::f64) {
    return to_bits(value);
  }
  const auto single = static_cast<f32>(value);
  return type == Type::f16    ? f16(single).bits
         : type == Type::bf16 ? bf16(single).bits
                              : to_bits(single);
}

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
  return is_float(in.type) ? in.bits[0] ^ sign_bit(in.type) : (0 - in.bits[0]) & all_ones(in.type);
}

u64 abs(const Operands& in) {
  return (in.bits[0] & sign_bit(in.type)) != 0 ? neg(in) : in.bits[0];
}

u64 bit_not(const Operands& in) {
  return in.bits[0] ^ all_ones(in.type);
}

u64 shl(const Operands& in) {
  return (in.bits[0] << shift_count(in)) & all_ones(in.type);
}

u64 shr(const Operands& in) {
  const bool is_negative = is_signed_integer(in.type) && in.bits[0] >= sign_bit(in.type);
  const u64 flip = is_negative ? all_ones(in.type) : 0;
  return ((in.bits[0] ^ flip) >> shift_count(in)) ^ flip;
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
  if (in.type == in.result) {
    return in.bits[0];
  }
  return with_value(in.type, in.bits[0], [&]<class From>(From value) -> u64 {
    if (in.result == Type::boolean) {
      return value != 0 ? 1 : 0;
    }
    if (is_float(in.result)) {
      return rounded_to(in.result,
                        in.result == Type::f64 ? static_cast<f64>(value) : static_cast<f32>(value));
    }
    if constexpr (std::is_floating_point_v<From>) {
      return saturate(value, in.result);
    } else {
      return result_bits(in.result, value);
    }
  });
}

u64 fma(const Operands& in) {
  const auto fused = [&]<class T>(T) {
    return to_bits(
        std::fma(from_bits<T>(in.bits[0]), from_bits<T>(in.bits[1]), from_bits<T>(in.bits[2])));
  };
  return in.type == Type::f64 ? fused(f64{}) : fused(f32{});
}

u64 pow(const Operands& in) {
  return rounded_to(in.type, std::pow(real_of(in.type, in.bits[0]), real_of(in.type, in.bits[1])));
}

u64 copysign(const Operands& in) {
  return (in.bits[0] & ~sign_bit(in.type)) | (in.bits[1] & sign_bit(in.type));
}

}  // namespace billow::ir::eval
