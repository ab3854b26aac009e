/// WGSL's `sin`, `exp` and `log` have loose bounds, and its drivers may rearrange any float
/// arithmetic that would refine them. So the precise ones are computed in 32-bit fixed point, which
/// every device does alike. "Qn" says that a word holds a number times 2^n.

#include "emit/wgsl_functions.hpp"

namespace billow::emit {

const std::string_view wgsl_maths = R"(
// The float nearest to `bits` times 2^scale.
fn scaled_float(bits: u32, scale: i32, is_negative: bool) -> f32 {
  let zeros = countLeadingZeros(bits | 1u);
  let exponent = scale + 158 - i32(zeros);
  let significand = ((bits << zeros) >> 7u) >> u32(clamp(1 - exponent, 0, 31));
  let magnitude = (u32(clamp(exponent - 1, 0, 255)) << 23u) + ((significand + 1u) >> 1u);
  return bitcast<f32>(select(min(magnitude, 0x7f800000u), 0u, bits == 0u) | (u32(is_negative) << 31u));
}

// The sine of |x| plus so many quarter turns, for |x| from 2^-12 up.
fn turned_sine(x: f32, quarters: u32) -> f32 {
  // Payne and Hanek: of the bits of 2/pi, only 96 matter for the product modulo 4.
  var table = array(0u, 0u, 0xa2f9836eu, 0x4e441529u, 0xfc2757d1u, 0xf534ddc0u, 0xdb629599u, 0x3c439041u, 0xfe5163abu);
  let m = (bitcast<u32>(x) & 0x7fffffu) | 0x800000u;
  let first = max((bitcast<u32>(x) >> 23u) & 0xffu, 88u) - 88u;
  let at = first >> 5u;
  let w0 = funnel_shl(table[at + 1u], table[at], first);
  let w1 = funnel_shl(table[at + 2u], table[at + 1u], first);
  let w2 = funnel_shl(table[at + 3u], table[at + 2u], first);
  let middle = m * w1 + mul_hi(m, w2);
  let high = m * w0 + mul_hi(m, w1) + u32(middle < m * w1);

  // The nearest quarter turn, and the distance to it in Q64.
  let is_before = (high & 0x20000000u) != 0u;
  let quarter = (high >> 30u) + u32(is_before) + quarters;
  let flip = select(0u, ~0u, is_before);
  let upper = funnel_shl(middle, high, 2u) ^ flip;
  let lower = funnel_shl(m * w2, middle, 2u) ^ flip;
  let zeros = countLeadingZeros(upper | 1u);
  let angle = mul_hi(funnel_shl(lower, upper, zeros), 0xc90fdaa2u);  // Q(31 + zeros)
  let r = angle >> (zeros - 1u);
  let s = mul_hi(r, r);

  // Taylor's series, in Q32.
  if ((quarter & 1u) != 0u) {
    let p = 0xaaaaaabu - mul_hi(s, 0x5b05b0u - mul_hi(s, 0x1a01au - mul_hi(s, 0x4a0u)));
    let drop = mul_hi(s, 0x80000000u - mul_hi(s, p));
    return scaled_float(0x80000000u - (drop >> 1u), -31, (quarter & 2u) != 0u);
  }
  let p = 0x2222222u - mul_hi(s, 0xd00d0u - mul_hi(s, 0x2e3cu - mul_hi(s, 0x6cu)));
  let drop = mul_hi(s, 0x2aaaaaabu - mul_hi(s, p));
  return scaled_float(angle - mul_hi(angle, drop), -31 - i32(zeros), ((quarter & 2u) != 0u) != is_before);
}
fn precise_sin(x: f32) -> f32 {
  let magnitude = bitcast<u32>(x) & 0x7fffffffu;
  let y = bitcast<u32>(turned_sine(x, 2u * (bitcast<u32>(x) >> 31u)));
  return bitcast<f32>(select(select(y, bitcast<u32>(x), magnitude < 0x39800000u), 0x7fc00000u, magnitude >= 0x7f800000u));
}
fn precise_cos(x: f32) -> f32 {
  let magnitude = bitcast<u32>(x) & 0x7fffffffu;
  let y = bitcast<u32>(turned_sine(x, 1u));
  return bitcast<f32>(select(select(y, 0x3f800000u, magnitude < 0x39800000u), 0x7fc00000u, magnitude >= 0x7f800000u));
}

fn precise_exp(x: f32) -> f32 {
  // |x| / ln 2 as a whole number and a Q32 fraction. From 127 up, every x gives the same.
  let magnitude = min(bitcast<u32>(x) & 0x7fffffffu, 0x42fe0000u);
  let m = (magnitude << 8u) | 0x80000000u;
  let low = m * 0xb8aa3b29u + mul_hi(m, 0x5c17f0bcu);
  let high = mul_hi(m, 0xb8aa3b29u) + u32(low < m * 0xb8aa3b29u);
  let shift = min(157u - (magnitude >> 23u), 63u);
  let flip = select(0u, ~0u, (bitcast<u32>(x) >> 31u) != 0u);
  let whole = select(0u, high >> (shift & 31u), shift < 32u) ^ flip;
  let part = select(high >> (shift & 31u), funnel_shr(low, high, shift), shift < 32u) ^ flip;

  // Taylor's series, in Q31.
  let r = mul_hi(part, 0xb17217f7u);
  var p = 0x35u;
  p = 0x24fu + mul_hi(r, p);
  p = 0x171du + mul_hi(r, p);
  p = 0xd00du + mul_hi(r, p);
  p = 0x68068u + mul_hi(r, p);
  p = 0x2d82d8u + mul_hi(r, p);
  p = 0x1111111u + mul_hi(r, p);
  p = 0x5555555u + mul_hi(r, p);
  p = 0x15555555u + mul_hi(r, p);
  p = 0x40000000u + mul_hi(r, p);
  p = 0x80000000u + mul_hi(r, p);
  p = 0x80000000u + mul_hi(r, p);
  return select(scaled_float(p, i32(whole) - 31, false), x, isnan_f32(x));
}

// Four more terms of ln(1 + d) / d, the sum of (-d)^n / (n + 1), in Q31. `d` is |d| in Q32.
fn log_terms(later: u32, d: u32, is_below_one: bool, n: u32) -> u32 {
  let direction = select(~0u, 1u, is_below_one);
  var p = 0x80000000u / (n + 4u) + direction * mul_hi(d, later);
  p = 0x80000000u / (n + 3u) + direction * mul_hi(d, p);
  p = 0x80000000u / (n + 2u) + direction * mul_hi(d, p);
  return 0x80000000u / (n + 1u) + direction * mul_hi(d, p);
}
fn precise_log(x: f32) -> f32 {
  let bits = bitcast<u32>(x);
  if ((bits & 0x7fffffffu) == 0u) { return from_bits_f32(0xff800000u); }
  if (bits >= 0x7f800000u) { return from_bits_f32(select(0x7fc00000u, bits, bits == 0x7f800000u)); }

  // x is 2^k (1 + d), with 1 + d within a factor of the root of 2 from 1.
  let lift = max(countLeadingZeros(bits), 8u) - 8u;
  let part = (bits << lift) << 9u;
  let is_below_one = part > 0x6a09e600u;
  let k = i32(max(bits >> 23u, 1u) + u32(is_below_one)) - i32(127u + lift);
  let d = select(part, (0u - part) >> 1u, is_below_one);
  var ratio = log_terms(0u, d, is_below_one, 16u);
  ratio = log_terms(log_terms(ratio, d, is_below_one, 12u), d, is_below_one, 8u);
  ratio = log_terms(log_terms(ratio, d, is_below_one, 4u), d, is_below_one, 0u);
  if (k == 0) {
    let zeros = countLeadingZeros(d | 1u);
    return scaled_float(mul_hi(d << zeros, ratio), -31 - i32(zeros), is_below_one);
  }

  // |k| ln 2, and the smaller ln(1 + d), with as many bits as their sum leaves room for.
  let zeros = countLeadingZeros(u32(abs(k)));
  let large = mul_hi(u32(abs(k)) << zeros, 0xb17217f8u) >> 1u;  // Q(zeros - 1)
  let small = mul_hi(d, ratio) >> (32u - zeros);
  return scaled_float(select(large - small, large + small, is_below_one == (k < 0)), 1 - i32(zeros), k < 0);
}

// These three are as good as the device's `exp2` and `log2`. The polynomials are Chebyshev fits.
fn tanh_f32(x: f32) -> f32 {
  let s = x * x;
  let near = 1f + s * (-0.333332616f + s * (0.133311502f + s * (-0.0537226793f + s * (0.02059568f - s * 0.00566477536f))));
  let far = 1f - 2f / (exp2(2.88539008f * min(abs(x), 10f)) + 1f);
  return select(copysign_f32(far, x), x * near, (abs(x) < 0.625f) | isnan_f32(x));
}
fn erf_f32(x: f32) -> f32 {
  let s = x * x;
  let near = 1.12837917f + s * (-0.376126269f + s * (0.112835975f + s * (-0.0268543288f + s * (0.00518931194f + s * (-0.000801885499f + s * 7.88249709e-5f)))));
  let t = min(abs(x), 4f) - 1f;
  let tail = 0.0145314899f + t * (-0.00295842039f + t * (0.000459972889f + t * (-4.71445773e-5f + t * 2.32859881e-6f)));
  let far = 1f - exp2(-2.6684167f + t * (-3.80722525f + t * (-1.21634544f + t * (-0.0599749863f + t * tail))));
  return select(copysign_f32(far, x), x * near, (abs(x) < 1f) | isnan_f32(x));
}
fn pow_f32(x: f32, y: f32) -> f32 {
  if ((y == 0f) | (x == 1f)) { return 1f; }
  let is_whole = trunc(y) == y;
  if ((x < 0f) & !is_whole) { return from_bits_f32(0x7fc00000u); }
  let of_zero = from_bits_f32(select(0x7f800000u, 0u, y > 0f));
  let magnitude = select(select(exp2(y * log2(abs(x))), 1f, x == -1f), of_zero, x == 0f);
  return select(magnitude, copysign_f32(magnitude, x), is_whole & (trunc(0.5f * y) != 0.5f * y));
}
)";

}  // namespace billow::emit
