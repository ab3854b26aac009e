#include "emit/cuda_ops.hpp"

#include <fmt/format.h>

#include <cmath>

#include "ir/fail.hpp"
#include "ir/op_table.hpp"

namespace billow::emit {

const std::string_view cuda_prelude = R"(using u32 = unsigned;
using i32 = int;
using f32 = float;
using u64 = unsigned long long;
template <class T> struct alignas(2 * sizeof(T)) vec2 { T x, y; };
template <class T> struct alignas(sizeof(T) > 4 ? 16 : 4 * sizeof(T)) vec4 { T x, y, z, w; };

#define OP __device__ __forceinline__
template <class To, class From> OP To bitcast(From x) { To y; memcpy(&y, &x, sizeof y); return y; }
template <class T> OP bool undivided(T a, T b) { return b == 0 || (T(-1) < 1 && b == T(-1) && a == T(1u << 31)); }
template <class T> OP T quotient(T a, T b) { return undivided(a, b) ? a : a / b; }
template <class T> OP T rest(T a, T b) { return undivided(a, b) ? 0 : a % b; }
OP i32 magnitude(i32 x) { return i32(x < 0 ? 0u - u32(x) : u32(x)); }
OP u64 to_u64(f32 x) { return x == x ? __float2ull_rz(x) : 0; }
OP u32 add_sat(u32 a, u32 b) { return min(a, ~b) + b; }
OP u32 sub_sat(u32 a, u32 b) { return max(a, b) - b; }
OP u32 rotl(u32 x, u32 count) { return __funnelshift_l(x, x, count); }
OP u32 field_mask(u32 offset, u32 count) { return __funnelshift_lc(0, __funnelshift_lc(~0u, 0, count), offset); }
OP u32 extract_bits(u32 x, u32 offset, u32 count) { return (x & field_mask(offset, count)) >> (offset & 31); }
OP u32 insert_bits(u32 x, u32 bits, u32 offset, u32 count) { return x ^ ((x ^ bits << (offset & 31)) & field_mask(offset, count)); }
template <class T> OP T shared_atomic_load(T* place) { return *(volatile T*)place; }
template <class T> OP void shared_atomic_store(T* place, T x) { *(volatile T*)place = x; }
template <class T> OP T atomic_load(T* place) {
  T x;
  asm volatile("ld.relaxed.gpu.global.b32 %0, [%1];" : "=r"(x) : "l"(place) : "memory");
  return x;
}
template <class T> OP void atomic_store(T* place, T x) {
  asm volatile("st.relaxed.gpu.global.b32 [%0], %1;" : : "l"(place), "r"(x) : "memory");
}

template <int bytes> struct Piece { using Type = uint4; };
template <> struct Piece<4> { using Type = u32; };
template <> struct Piece<8> { using Type = uint2; };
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
)";

namespace {

using ir::Op;
using ir::Type;

Expression cast(Type to, const Expression& value) {
  return call(ir::name_of(to), {&value, 1});
}

Expression constant(Type type, u64 bits) {
  const f32 real = ir::eval::from_bits<f32>(bits);
  switch (type) {
    case Type::boolean:
      return {bits != 0 ? "true" : "false"};
    case Type::i32:
      return {fmt::format("i32({})", ir::eval::from_bits<i32>(bits))};
    case Type::u64:
      return {fmt::format("{:#x}ull", bits)};
    case Type::f32:
      return std::isnormal(real) ? Expression{fmt::format("{:#}f", real), real < 0}
                                 : call("bitcast<f32>", std::array{word(bits)});
    default:
      return word(bits);
  }
}

/// Signed overflow is undefined in C++, so `i32` is computed as `u32`.
Expression wrapping(Type type, const Expression& a, std::string_view symbol, const Expression& b) {
  return type == Type::i32 ? cast(type, infix(cast(Type::u32, a), symbol, cast(Type::u32, b)))
                           : infix(a, symbol, b);
}

Expression convert(Type from, Type to, const Expression& value) {
  if (from != Type::f32 || to == Type::f32 || to == Type::boolean) {
    return cast(to, value);
  }
  return call(to == Type::u64   ? "to_u64"
              : to == Type::u32 ? "__float2uint_rz"
                                : "__float2int_rz",
              {&value, 1});
}

}  // namespace

Expression spell_in_cuda(const ir::Program& program, const ir::Instruction& instruction,
                         std::span<const Expression> x) {
  const Type type = instruction.type;
  const std::string name(ir::info(instruction.op).name);
  const auto count = [&] {
    const u32 mask = (8 * ir::byte_size(type)) - 1;
    const ir::Instruction& source = program.code[instruction.slots[1]];
    return source.op == Op::constant ? word(source.immediate & mask) : infix(x[1], "&", word(mask));
  };
  const auto logical = [&](std::string_view symbol) {
    return type == Type::boolean ? cast(type, infix(x[0], symbol, x[1]))
                                 : infix(x[0], symbol, x[1]);
  };
  // clang-format off
  switch (instruction.op) {
    case Op::constant:       return constant(type, instruction.immediate);
    case Op::local_index:    return {"threadIdx.x"};
    case Op::group_index:    return {"group_index"};
    case Op::group_count:    return {"group_count"};
    case Op::subgroup_size:  return word(32);
    case Op::subgroup_index: return {"threadIdx.x / 32u", true};
    case Op::subgroup_lane:  return {"threadIdx.x % 32u", true};

    case Op::add:    return wrapping(type, x[0], "+", x[1]);
    case Op::sub:    return wrapping(type, x[0], "-", x[1]);
    case Op::mul:    return wrapping(type, x[0], "*", x[1]);
    case Op::div:    return type == Type::f32 ? infix(x[0], "/", x[1]) : call("quotient", x);
    case Op::rem:    return call("rest", x);
    case Op::neg:    return type == Type::f32 ? Expression{"-" + x[0].operand(), true} : wrapping(type, word(0), "-", x[0]);
    case Op::abs:    return call(type == Type::f32 ? "fabsf" : "magnitude", x);
    case Op::mul_hi: return call("__umulhi", x);

    case Op::bit_and:      return logical("&");
    case Op::bit_or:       return logical("|");
    case Op::bit_xor:      return logical("^");
    case Op::bit_not:      return {(type == Type::boolean ? "!" : "~") + x[0].operand()};
    case Op::shl:          return wrapping(type, x[0], "<<", count());
    case Op::shr:          return infix(x[0], ">>", count());
    case Op::funnel_shl:   return call("__funnelshift_l", x);
    case Op::funnel_shr:   return call("__funnelshift_r", x);
    case Op::popcount:     return cast(type, call("__popc", x));
    case Op::clz:          return cast(type, call("__clz", x));
    case Op::ctz:          return cast(type, call("__clz", std::array{call("__brev", x)}));
    case Op::reverse_bits: return call("__brev", x);

    case Op::eq:      return infix(x[0], "==", x[1]);
    case Op::ne:      return infix(x[0], "!=", x[1]);
    case Op::lt:      return infix(x[0], "<", x[1]);
    case Op::le:      return infix(x[0], "<=", x[1]);
    case Op::select:  return {fmt::format("{} ? {} : {}", x[0].operand(), x[1].operand(), x[2].operand()), true};
    case Op::convert: return convert(program.code[instruction.slots[0]].type, type, x[0]);
    case Op::bitcast: return call(fmt::format("bitcast<{}>", ir::name_of(type)), x);

    case Op::round: return call("rintf", x);
    case Op::fma: case Op::sqrt: case Op::rsqrt: case Op::sin: case Op::cos: case Op::atan:
    case Op::exp: case Op::exp2: case Op::log: case Op::log2: case Op::floor: case Op::ceil:
    case Op::trunc:
      return call(name + "f", x);

    case Op::min: case Op::max: case Op::add_sat: case Op::sub_sat: case Op::rotl:
    case Op::extract_bits: case Op::insert_bits: case Op::subgroup_sum: case Op::subgroup_min:
    case Op::subgroup_max: case Op::subgroup_scan:
      return call(name, x);

    case Op::subgroup_shuffle: return call("shuffle", x);
    case Op::subgroup_ballot:  return instruction.field != 0 ? word(0) : Expression{"__ballot_sync(all_lanes(), " + x[0].text + ")"};

    case Op::atomic_load: case Op::atomic_store:
      return call(ir::is_binding(program.memories[instruction.memory].space) ? name : "shared_" + name, x);
    case Op::atomic_add:      return call("atomicAdd", x);
    case Op::atomic_min:      return call("atomicMin", x);
    case Op::atomic_max:      return call("atomicMax", x);
    case Op::atomic_and:      return call("atomicAnd", x);
    case Op::atomic_or:       return call("atomicOr", x);
    case Op::atomic_xor:      return call("atomicXor", x);
    case Op::atomic_exchange: return call("atomicExch", x);
    case Op::atomic_compare_exchange: return call("atomicCAS", x);

    case Op::barrier: case Op::storage_barrier: return {"__syncthreads()"};

    // These need names or layout, which are the module writer's; lowering removes `check`.
    case Op::parameter: case Op::declare: case Op::size: case Op::load: case Op::store:
    case Op::load_element: case Op::store_element: case Op::extract: case Op::uniform_load:
    case Op::if_: case Op::else_: case Op::loop: case Op::for_: case Op::end: case Op::break_:
    case Op::continue_: case Op::return_: case Op::check:
      break;
  }
  // clang-format on
  fail_internal(fmt::format("`{}` has no CUDA expression", name));
}

}  // namespace billow::emit
