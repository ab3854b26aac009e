#include "emit/wgsl_ops.hpp"

#include <fmt/format.h>

#include <cmath>

#include "ir/fail.hpp"
#include "ir/op_table.hpp"

namespace billow::emit {
namespace {

using ir::Op;
using ir::Type;

constexpr const char* wide_mul_hi = R"((a: u32, b: u32) -> u32 {
  return u32((u64(a) * u64(b)) >> 32u);
})";
constexpr const char* narrow_mul_hi = R"((a: u32, b: u32) -> u32 {
  let low = (a & 0xffffu) * (b & 0xffffu);
  let first = (a >> 16u) * (b & 0xffffu) + (low >> 16u);
  let second = (a & 0xffffu) * (b >> 16u) + (first & 0xffffu);
  return (a >> 16u) * (b >> 16u) + (first >> 16u) + (second >> 16u);
})";
constexpr const char* wide_funnel_shr = R"((low: u32, high: u32, count: u32) -> u32 {
  return u32(((u64(high) << 32u) | u64(low)) >> (count & 31u));
})";
constexpr const char* narrow_funnel_shr = R"((low: u32, high: u32, count: u32) -> u32 {
  return (low >> (count & 31u)) | ((high << 1u) << (~count & 31u));
})";
constexpr const char* wide_funnel_shl = R"((low: u32, high: u32, count: u32) -> u32 {
  return u32((((u64(high) << 32u) | u64(low)) << (count & 31u)) >> 32u);
})";
constexpr const char* narrow_funnel_shl = R"((low: u32, high: u32, count: u32) -> u32 {
  return (high << (count & 31u)) | ((low >> 1u) >> (~count & 31u));
})";
// naga's `%` is undefined in Vulkan for a negative operand, and NVIDIA's driver gets it wrong.
constexpr const char* signed_rem = R"((a: i32, b: i32) -> i32 {
  return select(a - (a / b) * b, 0, b == 0);
})";
constexpr const char* rotate = R"((x: u32, count: u32) -> u32 {
  return (x << (count & 31u)) | (x >> ((32u - count) & 31u));
})";
constexpr const char* saturating_add = R"((a: u32, b: u32) -> u32 {
  return min(a, ~b) + b;
})";
constexpr const char* saturating_sub = R"((a: u32, b: u32) -> u32 {
  return max(a, b) - b;
})";
constexpr const char* float_from_bits = R"((bits: u32) -> f32 {
  return bitcast<f32>(bits);
})";
// WGSL saturates to the largest integer that is also a float, and leaves NaN open.
constexpr const char* float_to_integer = R"((x: f32) -> {0} {{
  let is_nan = (bitcast<u32>(x) & 0x7fffffffu) > 0x7f800000u;
  return select(select({0}(x), {1}, x >= {2}), {0}(), is_nan);
}})";

}  // namespace

Expression WgslOps::helper(const std::string& name, const std::string& definition,
                           std::span<const Expression> operands) {
  helpers_.insert("fn " + name + definition);
  return call(name, operands);
}

Expression WgslOps::constant(const ir::Instruction& instruction) {
  const u64 bits = instruction.immediate;
  switch (instruction.type) {
    case Type::boolean:
      return {bits != 0 ? "true" : "false"};
    case Type::i32:
      return {fmt::format("i32({})", ir::eval::from_bits<i32>(bits))};
    case Type::u64:
      return {fmt::format("{:#x}lu", bits)};
    case Type::f32: {
      const f32 value = ir::eval::from_bits<f32>(bits);
      if (bits == 0 || std::isnormal(value)) {
        return {fmt::format("{}f", value), value < 0};
      }
      // A constant expression may not be infinite or NaN.
      return helper("from_bits", float_from_bits, std::array{word(bits)});
    }
    default:
      return word(bits);
  }
}

Expression WgslOps::convert(const ir::Instruction& instruction, const Expression& value) {
  const Type to = instruction.type;
  const std::string_view name = ir::name_of(to);
  const Type from = program_.code[instruction.slots[0]].type;
  if (from == Type::i32 && to == Type::u64) {
    return {fmt::format("u64(i64({}))", value.text)};  // In one step, naga fills it with zeros.
  }
  if (from != Type::f32 || to == Type::f32 || to == Type::boolean) {
    return call(name, {&value, 1});
  }
  const bool is_signed = to == Type::i32;
  const std::string largest = is_signed ? "0x7fffffffi" : fmt::format("~{}()", name);
  const std::string too_large =
      fmt::format("0x1p{}f", (8 * ir::byte_size(to)) - (is_signed ? 1 : 0));
  return helper(fmt::format("to_{}", name),
                fmt::format(fmt::runtime(float_to_integer), name, largest, too_large), {&value, 1});
}

Expression WgslOps::shift_count(const ir::Instruction& instruction, const Expression& count) const {
  const u32 mask = (8 * ir::byte_size(instruction.type)) - 1;
  const ir::Instruction& source = program_.code[instruction.slots[1]];
  return source.op == Op::constant ? word(source.immediate & mask) : infix(count, "&", word(mask));
}

/// A constant field that passes the end of the word does not compile.
Expression WgslOps::bit_field(const char* function, const ir::Instruction& instruction,
                              std::span<const Expression> operands) const {
  std::vector<Expression> clamped(operands.begin(), operands.end());
  const std::size_t last = operands.size() - 1;
  const ir::Instruction& offset = program_.code[instruction.slots.at(last - 1)];
  const ir::Instruction& count = program_.code[instruction.slots.at(last)];
  if (offset.op == Op::constant && count.op == Op::constant) {
    const u64 start = std::min<u64>(offset.immediate, 32);
    clamped[last - 1] = word(start);
    clamped[last] = word(std::min(count.immediate, 32 - start));
  }
  return call(function, clamped);
}

Expression WgslOps::spell(const ir::Instruction& instruction,
                          std::span<const Expression> operands) {
  const std::span<const Expression> x = operands;
  const bool wide = program_.target.int64;
  // clang-format off
  switch (instruction.op) {
    case Op::constant:       return constant(instruction);
    case Op::local_index:    return {"local_index"};
    case Op::group_index:    return {"group_index"};
    case Op::group_count:    return {"arguments.grid.w"};
    case Op::subgroup_size:  return {"subgroup_size"};
    case Op::subgroup_index: return {"local_index / subgroup_size", true};
    case Op::subgroup_lane:  return {"subgroup_lane"};

    case Op::add:     return infix(x[0], "+", x[1]);
    case Op::sub:     return infix(x[0], "-", x[1]);
    case Op::mul:     return infix(x[0], "*", x[1]);
    case Op::div:     return infix(x[0], "/", x[1]);
    case Op::rem:     return instruction.type == Type::i32 ? helper("rem", signed_rem, x) : infix(x[0], "%", x[1]);
    case Op::neg:     return {"-" + x[0].operand(), true};
    case Op::add_sat: return helper("add_sat", saturating_add, x);
    case Op::sub_sat: return helper("sub_sat", saturating_sub, x);
    case Op::mul_hi:  return helper("mul_hi", wide ? wide_mul_hi : narrow_mul_hi, x);

    case Op::bit_and:      return infix(x[0], "&", x[1]);
    case Op::bit_or:       return infix(x[0], "|", x[1]);
    case Op::bit_xor:      return infix(x[0], "^", x[1]);
    case Op::bit_not:      return {(instruction.type == Type::boolean ? "!" : "~") + x[0].operand()};
    case Op::shl:          return infix(x[0], "<<", shift_count(instruction, x[1]));
    case Op::shr:          return infix(x[0], ">>", shift_count(instruction, x[1]));
    case Op::rotl:         return helper("rotl", rotate, x);
    case Op::funnel_shl:   return helper("funnel_shl", wide ? wide_funnel_shl : narrow_funnel_shl, x);
    case Op::funnel_shr:   return helper("funnel_shr", wide ? wide_funnel_shr : narrow_funnel_shr, x);
    case Op::extract_bits: return bit_field("extractBits", instruction, x);
    case Op::insert_bits:  return bit_field("insertBits", instruction, x);
    case Op::popcount:     return call("countOneBits", x);
    case Op::clz:          return call("countLeadingZeros", x);
    case Op::ctz:          return call("countTrailingZeros", x);
    case Op::reverse_bits: return call("reverseBits", x);

    case Op::eq:      return infix(x[0], "==", x[1]);
    case Op::ne:      return infix(x[0], "!=", x[1]);
    case Op::lt:      return infix(x[0], "<", x[1]);
    case Op::le:      return infix(x[0], "<=", x[1]);
    case Op::select:  return call("select", std::array{x[2], x[1], x[0]});
    case Op::convert: return convert(instruction, x[0]);
    case Op::bitcast: return call(fmt::format("bitcast<{}>", ir::name_of(instruction.type)), x);

    case Op::rsqrt: return call("inverseSqrt", x);
    case Op::abs: case Op::min: case Op::max: case Op::fma: case Op::sqrt: case Op::sin:
    case Op::cos: case Op::atan: case Op::exp: case Op::exp2: case Op::log: case Op::log2:
    case Op::floor: case Op::ceil: case Op::round: case Op::trunc:
      return call(ir::info(instruction.op).name, x);

    case Op::subgroup_ballot:  return {call("subgroupBallot", x).text + "." + "xyzw"[instruction.field]};
    case Op::subgroup_shuffle: return call("subgroupShuffle", x);
    case Op::subgroup_sum:     return call("subgroupAdd", x);
    case Op::subgroup_min:     return call("subgroupMin", x);
    case Op::subgroup_max:     return call("subgroupMax", x);
    case Op::subgroup_scan:    return call("subgroupInclusiveAdd", x);

    // These take the address of their place as the first operand.
    case Op::atomic_load:     return call("atomicLoad", x);
    case Op::atomic_store:    return call("atomicStore", x);
    case Op::atomic_add:      return call("atomicAdd", x);
    case Op::atomic_min:      return call("atomicMin", x);
    case Op::atomic_max:      return call("atomicMax", x);
    case Op::atomic_and:      return call("atomicAnd", x);
    case Op::atomic_or:       return call("atomicOr", x);
    case Op::atomic_xor:      return call("atomicXor", x);
    case Op::atomic_exchange: return call("atomicExchange", x);
    case Op::atomic_compare_exchange: return call("atomicCompareExchangeWeak", x);

    case Op::barrier:         return {"workgroupBarrier()"};
    case Op::storage_barrier: return {"storageBarrier(); workgroupBarrier()"};

    // These need names or layout, which are the module writer's; lowering removes `check`.
    case Op::parameter: case Op::declare: case Op::size: case Op::load: case Op::store:
    case Op::load_element: case Op::store_element: case Op::extract: case Op::uniform_load:
    case Op::if_: case Op::else_: case Op::loop: case Op::for_: case Op::end: case Op::break_:
    case Op::continue_: case Op::return_: case Op::check:
      break;
  }
  // clang-format on
  fail_internal(fmt::format("`{}` has no WGSL expression", ir::info(instruction.op).name));
}

}  // namespace billow::emit
