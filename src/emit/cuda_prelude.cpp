#include "emit/cuda_ops.hpp"

namespace billow::emit {

const std::string_view cuda_prelude = R"(using u32 = unsigned;
using i32 = int;
using f32 = float;
using u64 = unsigned long long;
using i64 = long long;
using f64 = double;
using u8 = unsigned char;
using i8 = signed char;
using u16 = unsigned short;
using i16 = short;
using f16 = u16;
using bf16 = u16;
template <class T> struct alignas(2 * sizeof(T)) vec2 { T x, y; };
template <class T> struct alignas(sizeof(T) > 4 ? 16 : 4 * sizeof(T)) vec4 { T x, y, z, w; };

#define OP __device__ __forceinline__
template <class To, class From> OP To bitcast(From x) { To y; memcpy(&y, &x, sizeof y); return y; }
template <class T> OP bool undivided(T a, T b) { return b == 0 || (T(-1) < 1 && b == T(-1) && a == T(1ull << (8 * sizeof(T) - 1))); }
template <class T> OP T quotient(T a, T b) { return undivided(a, b) ? a : a / b; }
template <class T> OP T rest(T a, T b) { return undivided(a, b) ? 0 : a % b; }
OP i32 magnitude(i32 x) { return i32(x < 0 ? 0u - u32(x) : u32(x)); }
OP i64 magnitude(i64 x) { return i64(x < 0 ? 0ull - u64(x) : u64(x)); }
OP u32 to_u32(f32 x) { return __float2uint_rz(x); }
OP i32 to_i32(f32 x) { return __float2int_rz(x); }
OP u64 to_u64(f32 x) { return x == x ? __float2ull_rz(x) : 0; }
OP i64 to_i64(f32 x) { return x == x ? __float2ll_rz(x) : 0; }
OP u32 to_u32(f64 x) { return x == x ? __double2uint_rz(x) : 0; }
OP i32 to_i32(f64 x) { return x == x ? __double2int_rz(x) : 0; }
OP u64 to_u64(f64 x) { return x == x ? __double2ull_rz(x) : 0; }
OP i64 to_i64(f64 x) { return x == x ? __double2ll_rz(x) : 0; }
OP f16 to_f16(f32 x) { f16 y; asm("cvt.rn.f16.f32 %0, %1;" : "=h"(y) : "f"(x)); return y; }
OP f32 from_f16(f16 x) { f32 y; asm("cvt.f32.f16 %0, %1;" : "=f"(y) : "h"(x)); return y; }
OP bf16 to_bf16(f32 x) { const u32 b = bitcast<u32>(x); return x == x ? (b + 0x7fff + (b >> 16 & 1)) >> 16 : 0x7fff; }
OP f32 from_bf16(bf16 x) { return bitcast<f32>(u32(x) << 16); }
OP u32 add_sat(u32 a, u32 b) { return min(a, ~b) + b; }
OP u32 sub_sat(u32 a, u32 b) { return max(a, b) - b; }
OP u32 rotl(u32 x, u32 count) { return __funnelshift_l(x, x, count); }
OP u32 field_mask(u32 offset, u32 count) { return __funnelshift_lc(0, __funnelshift_lc(~0u, 0, count), offset); }
OP u32 extract_bits(u32 x, u32 offset, u32 count) { return (x & field_mask(offset, count)) >> (offset & 31); }
OP u32 insert_bits(u32 x, u32 bits, u32 offset, u32 count) { return x ^ ((x ^ bits << (offset & 31)) & field_mask(offset, count)); }

template <int bytes> struct Piece { using Type = uint4; };
template <> struct Piece<1> { using Type = u8; };
template <> struct Piece<2> { using Type = u16; };
template <> struct Piece<4> { using Type = u32; using Bits = u32; };
template <> struct Piece<8> { using Type = uint2; using Bits = u64; };

template <class T> OP T shared_atomic_load(T* place) { return *(volatile T*)place; }
template <class T> OP void shared_atomic_store(T* place, T x) { *(volatile T*)place = x; }
template <class T> OP T atomic_load(T* place) {
  typename Piece<sizeof(T)>::Bits x;
  if constexpr (sizeof(T) == 4) asm volatile("ld.relaxed.gpu.global.b32 %0, [%1];" : "=r"(x) : "l"(place) : "memory");
  else asm volatile("ld.relaxed.gpu.global.b64 %0, [%1];" : "=l"(x) : "l"(place) : "memory");
  return bitcast<T>(x);
}
template <class T> OP void atomic_store(T* place, T value) {
  const auto x = bitcast<typename Piece<sizeof(T)>::Bits>(value);
  if constexpr (sizeof(T) == 4) asm volatile("st.relaxed.gpu.global.b32 [%0], %1;" : : "l"(place), "r"(x) : "memory");
  else asm volatile("st.relaxed.gpu.global.b64 [%0], %1;" : : "l"(place), "l"(x) : "memory");
}

template <class T> OP T load_once(const T* place) {
  if constexpr (sizeof(T) > 16) return *place;
  else return bitcast<T>(__ldcs((const typename Piece<sizeof(T)>::Type*)place));
}
template <class T> OP void store_once(T* place, T x) {
  using Whole = typename Piece<sizeof(T)>::Type;
  if constexpr (sizeof(T) > 16) *place = x;
  else __stcs((Whole*)place, bitcast<Whole>(x));
}

OP u32 lanes() { return workgroup_size % 32 == 0 ? 32 : min(workgroup_size - (threadIdx.x & ~31u), 32u); }
OP u32 all_lanes() { return ~0u >> (32 - lanes()); }
template <class T> OP T shuffle(T x, u32 lane) { return __shfl_sync(all_lanes(), x, lane); }
OP u32 lanes_above() { return lanes() - 1 - threadIdx.x % 32; }
template <class T> OP T subgroup_shuffle_up(T x, u32 by) { const T y = __shfl_up_sync(all_lanes(), x, by); return by < 32 ? y : x; }
template <class T> OP T subgroup_shuffle_down(T x, u32 by) {
  const T y = __shfl_down_sync(all_lanes(), x, by);
  return (workgroup_size % 32 == 0 ? by < 32 : by <= lanes_above()) ? y : x;
}
template <class T> OP T subgroup_shuffle_xor(T x, u32 mask) {
  const T y = __shfl_xor_sync(all_lanes(), x, mask);
  return (workgroup_size % 32 == 0 ? mask : threadIdx.x % 32 ^ mask) < lanes() ? y : x;
}
OP bool subgroup_any(bool x) { return __any_sync(all_lanes(), x); }
OP bool subgroup_all(bool x) { return __all_sync(all_lanes(), x); }
template <class T> OP T plus(T a, T b) { return a + b; }
OP i32 plus(i32 a, i32 b) { return i32(u32(a) + u32(b)); }
template <class T, class Combine> OP T scan(T x, Combine combine) {
  for (u32 reach = 1; reach < 32; reach *= 2) {
    const T before = __shfl_up_sync(all_lanes(), x, reach);
    if (threadIdx.x % 32 >= reach) x = combine(before, x);
  }
  return x;
}
template <class T> OP T subgroup_scan(T x) { return scan(x, [](T a, T b) { return plus(a, b); }); }
template <class T> OP T subgroup_sum(T x) { return shuffle(subgroup_scan(x), lanes() - 1); }
template <class T> OP T subgroup_min(T x) { return shuffle(scan(x, [](T a, T b) { return min(a, b); }), lanes() - 1); }
template <class T> OP T subgroup_max(T x) { return shuffle(scan(x, [](T a, T b) { return max(a, b); }), lanes() - 1); }
#if __CUDA_ARCH__ >= 800
OP u32 subgroup_or(u32 x) { return __reduce_or_sync(all_lanes(), x); }
#else
OP u32 subgroup_or(u32 x) { return shuffle(scan(x, [](u32 a, u32 b) { return a | b; }), lanes() - 1); }
#endif
)";

}  // namespace billow::emit
