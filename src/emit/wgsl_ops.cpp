#include "emit/wgsl_ops.hpp"

#include <fmt/format.h>

#include <cmath>

#include "emit/wgsl_memory.hpp"
#include "ir/fail.hpp"
#include "ir/op_table.hpp"

namespace billow::emit {
namespace {

using ir::Op;
using ir::Type;

// WGSL saturates to the largest integer that is also a float, and leaves NaN open.
constexpr const char* float_to_integer = R"((x: {from}) -> {to} {{
  return select(select({to}(x), {largest}, x >= {too_large}), {to}(), isnan_{from}(x));
}})";

/// A lane that has no partner reads its own value.
constexpr const char* relative_shuffle = R"((x: {type}, by: u32, lane: u32, lanes: u32) -> {type} {{
  return subgroupShuffle(x, select(lane, {other}, {exists}));
}})";

Expression cast(Type to, const Expression& value) {
  return call(wgsl_type(to), {&value, 1});
}

}  // namespace

Expression WgslOps::helper(const std::string& name, std::span<const Expression> operands) {
  functions_.use(name);
  return call(name, operands);
}

Expression WgslOps::typed_helper(std::string_view name, Type type,
                                 std::span<const Expression> operands) {
  return helper(fmt::format("{}_{}", name, ir::name_of(type)), operands);
}

Expression WgslOps::constant(const ir::Instruction& instruction) {
  const Type type = instruction.type;
  const u64 bits = instruction.immediate;
  Expression raw = ir::byte_size(type) == 8 ? Expression{fmt::format("{:#x}lu", bits)} : word(bits);
  const f64 real = ir::eval::real_of(type, bits);
  switch (type) {
    case Type::boolean:
      return {bits != 0 ? "true" : "false"};
    case Type::i8:
    case Type::i16:
    case Type::i32:
      return {fmt::format("i32({})", static_cast<i32>(real))};
    // A constant expression may not be infinite or NaN, and the least `i64` has no literal.
    case Type::i64:
      return bits < ir::sign_bit(type) ? Expression{fmt::format("{}li", bits)}
                                       : typed_helper("from_bits", type, {&raw, 1});
    case Type::f32:
      return bits == 0 || std::isnormal(static_cast<f32>(real))
                 ? Expression{fmt::format("{}f", static_cast<f32>(real)), real < 0}
                 : typed_helper("from_bits", type, {&raw, 1});
    case Type::f64:
      return bits == 0 || std::isnormal(real) ? Expression{fmt::format("{:.16e}lf", real), real < 0}
                                              : typed_helper("from_bits", type, {&raw, 1});
    default:
      return raw;
  }
}

Expression WgslOps::convert(Type from, Type to, const Expression& value) {
  if (ir::is_half(from) || ir::is_half(to)) {
    return ir::is_half(from) ? typed_helper("from", from, {&value, 1})
                             : typed_helper("to", to, {&value, 1});
  }
  if (ir::is_narrow(to)) {
    return ir::is_signed_integer(to)
               ? call("extractBits", std::array{value, word(0), word(ir::bit_size(to))})
               : infix(value, "&", word(ir::all_ones(to)));
  }
  if (ir::is_narrow(from)) {
    return value;
  }
  // In one step, naga would extend it as the other sign does.
  if ((from == Type::i32 && to == Type::u64) || (from == Type::u32 && to == Type::i64)) {
    return cast(to, cast(from == Type::i32 ? Type::i64 : Type::u64, value));
  }
  if (!ir::is_float(from) || ir::is_float(to) || to == Type::boolean) {
    return cast(to, value);
  }
  using namespace fmt::literals;
  const bool is_signed = ir::is_signed_integer(to);
  const std::string name = fmt::format("{}_to_{}", ir::name_of(from), ir::name_of(to));
  const u64 largest = is_signed ? ir::sign_bit(to) - 1 : ir::all_ones(to);
  const f64 too_large = std::ldexp(1, static_cast<int>(ir::bit_size(to)) - (is_signed ? 1 : 0));
  functions_.define(
      name,
      fmt::format(
          fmt::runtime(float_to_integer), "from"_a = ir::name_of(from), "to"_a = ir::name_of(to),
          "largest"_a = constant({.type = to, .immediate = largest}).text,
          "too_large"_a =
              constant({.type = from, .immediate = ir::eval::rounded_to(from, too_large)}).text));
  return call(name, {&value, 1});
}

/// A driver cannot see through `opaque`, so it has nothing to reorder or to fuse.
Expression WgslOps::precise(Type type, std::string_view symbol, std::span<const Expression> x) {
  const auto opaque = [&](const Expression& value) {
    return typed_helper("opaque", type, {&value, 1});
  };
  return opaque(infix(opaque(x[0]), symbol, opaque(x[1])));
}

Expression WgslOps::shuffle(const ir::Instruction& instruction, std::string_view other,
                            std::string_view exists, std::span<const Expression> x) {
  using namespace fmt::literals;
  const std::string_view type = ir::name_of(instruction.type);
  const std::string name = fmt::format("{}_{}", ir::info(instruction.op).name, type);
  functions_.define(name, fmt::format(fmt::runtime(relative_shuffle), "type"_a = type,
                                      "other"_a = other, "exists"_a = exists));
  const std::string lanes = fmt::format("min(subgroup_size, {}u - (local_index - subgroup_lane))",
                                        program_.options.workgroup_size);
  return call(name, std::array{x[0], x[1], Expression{"subgroup_lane"}, Expression{lanes}});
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
  const Type type = instruction.type;
  const std::string name(ir::info(instruction.op).name);
  const auto first_type = [&] { return program_.code[instruction.slots[0]].type; };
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
    case Op::rem:     return ir::is_signed_integer(type) ? typed_helper(name, type, x) : infix(x[0], "%", x[1]);
    case Op::neg:     return {"-" + x[0].operand(), true};

    case Op::bit_and:      return infix(x[0], "&", x[1]);
    case Op::bit_or:       return infix(x[0], "|", x[1]);
    case Op::bit_xor:      return infix(x[0], "^", x[1]);
    case Op::bit_not:      return {(type == Type::boolean ? "!" : "~") + x[0].operand()};
    case Op::shl:          return infix(x[0], "<<", shift_count(program_, instruction, x[1]));
    case Op::shr:          return infix(x[0], ">>", shift_count(program_, instruction, x[1]));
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
    case Op::convert: return convert(first_type(), type, x[0]);
    case Op::bitcast: return ir::is_narrow(type) ? x[0] : call(fmt::format("bitcast<{}>", ir::name_of(type)), x);

    case Op::rsqrt: return call("inverseSqrt", x);
    case Op::abs: case Op::min: case Op::max: case Op::fma: case Op::sqrt: case Op::sin:
    case Op::cos: case Op::atan: case Op::exp: case Op::exp2: case Op::log: case Op::log2:
    case Op::floor: case Op::ceil: case Op::round: case Op::trunc:
      return call(name, x);
    case Op::add_sat: case Op::sub_sat: case Op::mul_hi: case Op::rotl: case Op::funnel_shl:
    case Op::funnel_shr: case Op::precise_sin: case Op::precise_cos: case Op::precise_exp:
    case Op::precise_log:
      return helper(name, x);
    case Op::tanh: case Op::pow: case Op::erf: case Op::isnan: case Op::isinf: case Op::copysign:
      return typed_helper(name, first_type(), x);
    case Op::precise_add: return precise(type, "+", x);
    case Op::precise_sub: return precise(type, "-", x);
    case Op::precise_mul: return precise(type, "*", x);

    case Op::subgroup_ballot:  return {call("subgroupBallot", x).text + "." + "xyzw"[instruction.field]};
    case Op::subgroup_shuffle: return call("subgroupShuffle", x);
    case Op::subgroup_sum:     return call("subgroupAdd", x);
    case Op::subgroup_min:     return call("subgroupMin", x);
    case Op::subgroup_max:     return call("subgroupMax", x);
    case Op::subgroup_scan:    return call("subgroupInclusiveAdd", x);
    case Op::subgroup_any:     return call("subgroupAny", x);
    case Op::subgroup_all:     return call("subgroupAll", x);
    case Op::subgroup_or:      return call("subgroupOr", x);
    case Op::subgroup_shuffle_up:   return shuffle(instruction, "lane - by", "by <= lane", x);
    case Op::subgroup_shuffle_down: return shuffle(instruction, "lane + by", "by < (lanes - lane)", x);
    case Op::subgroup_shuffle_xor:  return shuffle(instruction, "lane ^ by", "(lane ^ by) < lanes", x);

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
    // WebGPU has a subgroup barrier only where the workgroup is one subgroup.
    case Op::subgroup_barrier:
    case Op::storage_barrier: return {"storageBarrier(); workgroupBarrier()"};

    // These need names or layout, which are the module writer's, or lowering has removed them.
    case Op::parameter: case Op::declare: case Op::size: case Op::load: case Op::store:
    case Op::load_element: case Op::store_element: case Op::extract: case Op::uniform_load:
    case Op::if_: case Op::else_: case Op::loop: case Op::for_: case Op::end: case Op::break_:
    case Op::continue_: case Op::return_: case Op::check: case Op::print: case Op::load8:
    case Op::load16: case Op::load32: case Op::store8: case Op::store16: case Op::store32:
      break;
  }
  // clang-format on
  fail_internal(fmt::format("`{}` has no WGSL expression", name));
}

}  // namespace billow::emit
