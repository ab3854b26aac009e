/// The library is plain WGSL source, in which each function starts a line with `fn` and ends at a
/// line of one brace. A module gets only those that it calls.

#include "emit/wgsl_functions.hpp"

#include <fmt/format.h>

#include "ir/fail.hpp"

namespace billow::emit {
namespace {

constexpr std::string_view with_int64 = R"(
fn mul_hi(a: u32, b: u32) -> u32 {
  return u32((u64(a) * u64(b)) >> 32u);
}
fn funnel_shr(low: u32, high: u32, count: u32) -> u32 {
  return u32(((u64(high) << 32u) | u64(low)) >> (count & 31u));
}
fn funnel_shl(low: u32, high: u32, count: u32) -> u32 {
  return u32((((u64(high) << 32u) | u64(low)) << (count & 31u)) >> 32u);
}
)";

constexpr std::string_view without_int64 = R"(
fn mul_hi(a: u32, b: u32) -> u32 {
  let low = (a & 0xffffu) * (b & 0xffffu);
  let first = (a >> 16u) * (b & 0xffffu) + (low >> 16u);
  let second = (a & 0xffffu) * (b >> 16u) + (first & 0xffffu);
  return (a >> 16u) * (b >> 16u) + (first >> 16u) + (second >> 16u);
}
fn funnel_shr(low: u32, high: u32, count: u32) -> u32 {
  return (low >> (count & 31u)) | ((high << 1u) << (~count & 31u));
}
fn funnel_shl(low: u32, high: u32, count: u32) -> u32 {
  return (high << (count & 31u)) | ((low >> 1u) >> (~count & 31u));
}
)";

constexpr std::string_view on_bits = R"(
// naga's `%` is undefined in Vulkan for a negative operand, and NVIDIA's driver gets it wrong.
fn rem_i32(a: i32, b: i32) -> i32 {
  return select(a - (a / b) * b, 0, b == 0);
}
fn rem_i64(a: i64, b: i64) -> i64 {
  return select(a - (a / b) * b, 0li, b == 0li);
}
fn rotl(x: u32, count: u32) -> u32 {
  return (x << (count & 31u)) | (x >> ((32u - count) & 31u));
}
fn add_sat(a: u32, b: u32) -> u32 {
  return min(a, ~b) + b;
}
fn sub_sat(a: u32, b: u32) -> u32 {
  return max(a, b) - b;
}

fn from_bits_i64(bits: u64) -> i64 {
  return bitcast<i64>(bits);
}
fn from_bits_f32(bits: u32) -> f32 {
  return bitcast<f32>(bits);
}
fn from_bits_f64(bits: u64) -> f64 {
  return bitcast<f64>(bits);
}
fn isnan_f32(x: f32) -> bool {
  return (bitcast<u32>(x) & 0x7fffffffu) > 0x7f800000u;
}
fn isnan_f64(x: f64) -> bool {
  return (bitcast<u64>(x) << 1u) > 0xffe0000000000000lu;
}
fn isinf_f32(x: f32) -> bool {
  return (bitcast<u32>(x) & 0x7fffffffu) == 0x7f800000u;
}
fn isinf_f64(x: f64) -> bool {
  return (bitcast<u64>(x) << 1u) == 0xffe0000000000000lu;
}
fn copysign_f32(x: f32, y: f32) -> f32 {
  return bitcast<f32>((bitcast<u32>(x) & 0x7fffffffu) | (bitcast<u32>(y) & 0x80000000u));
}
fn copysign_f64(x: f64, y: f64) -> f64 {
  return bitcast<f64>(((bitcast<u64>(x) << 1u) >> 1u) | ((bitcast<u64>(y) >> 63u) << 63u));
}

// The grid's depth is always 1, which the driver cannot know. Two of `^` would cancel.
fn opaque_f32(x: f32) -> f32 {
  return bitcast<f32>(bitcast<u32>(x) + (arguments.grid.z - 1u));
}
fn opaque_f64(x: f64) -> f64 {
  return bitcast<f64>(bitcast<u64>(x) + u64(arguments.grid.z - 1u));
}

// WGSL's own packing may round either way, may flush subnormals, and leaves overflow open.
fn round_off(bits: u32, count: u32) -> u32 {
  return (bits + (1u << (count - 1u)) - 1u + ((bits >> count) & 1u)) >> count;
}
fn to_f16(x: f32) -> u32 {
  let bits = bitcast<u32>(x) & 0x7fffffffu;
  let normal = min(round_off(bits - 0x38000000u, 13u), 0x7c00u);
  let subnormal = round_off((bits & 0x7fffffu) | 0x800000u, min(126u - (bits >> 23u), 25u));
  let magnitude = select(select(normal, subnormal, bits < 0x38800000u), 0x7fffu, isnan_f32(x));
  return magnitude | ((bitcast<u32>(x) >> 16u) & 0x8000u);
}
fn from_f16(x: u32) -> f32 {
  let bits = x & 0x7fffu;
  let normal = (bits << 13u) + select(0x38000000u, 0x70000000u, bits >= 0x7c00u);
  let magnitude = select(normal, bitcast<u32>(f32(bits) * 0x1p-24f), bits < 0x400u);
  return bitcast<f32>(magnitude | ((x >> 15u) << 31u));
}
fn to_bf16(x: f32) -> u32 {
  return select(round_off(bitcast<u32>(x), 16u), 0x7fffu, isnan_f32(x));
}
fn from_bf16(x: u32) -> f32 {
  return bitcast<f32>(x << 16u);
}
)";

/// A function from its parameters on, or nothing.
std::string_view find_function(std::string_view name, bool has_int64) {
  const std::string start = fmt::format("\nfn {}(", name);
  for (const std::string_view source :
       {has_int64 ? with_int64 : without_int64, on_bits, wgsl_maths}) {
    if (const std::size_t at = source.find(start); at != std::string_view::npos) {
      const std::string_view rest = source.substr(at + start.size() - 1);
      return rest.substr(0, rest.find("\n}\n") + 2);
    }
  }
  return {};
}

}  // namespace

void WgslFunctions::use(std::string_view name) {
  if (used_.contains(name)) {
    return;
  }
  const std::string_view rest = find_function(name, has_int64_);
  if (rest.empty()) {
    fail_internal(fmt::format("the WGSL library has no `{}`", name));
  }
  define(name, rest);
}

void WgslFunctions::define(std::string_view name, std::string_view rest) {
  if (!used_.emplace(name, rest).second) {
    return;
  }
  constexpr std::string_view in_names = "abcdefghijklmnopqrstuvwxyz0123456789_";
  for (std::size_t end = rest.find('(', 1); end != std::string_view::npos;
       end = rest.find('(', end + 1)) {
    const std::size_t begin = rest.find_last_not_of(in_names, end - 1) + 1;
    const std::string_view called = rest.substr(begin, end - begin);
    if (const std::string_view found = find_function(called, has_int64_); !found.empty()) {
      define(called, found);
    }
  }
}

std::string WgslFunctions::text() const {
  std::string all;
  for (const auto& [name, rest] : used_) {
    all += fmt::format("fn {}{}\n\n", name, rest);
  }
  return all;
}

}  // namespace billow::emit
