#include "emit/cuda_ops.hpp"

#include <fmt/format.h>

#include <cmath>

#include "ir/fail.hpp"
#include "ir/op_table.hpp"

namespace billow::emit {

namespace {

using ir::Op;
using ir::Type;

Expression cast(Type to, const Expression& value) {
  return call(ir::name_of(to), {&value, 1});
}

Expression constant(Type type, u64 bits) {
  if (type == Type::boolean) {
    return {bits != 0 ? "true" : "false"};
  }
  Expression raw =
      ir::byte_size(type) == 8 ? Expression{fmt::format("{:#x}ull", bits)} : word(bits);
  const f64 real = ir::eval::real_of(type, bits);
  switch (type) {
    case Type::u32:
    case Type::u64:
      return raw;
    case Type::i32:
      return {fmt::format("i32({})", ir::eval::from_bits<i32>(bits))};
    case Type::f32:
      return std::isnormal(static_cast<f32>(real))
                 ? Expression{fmt::format("{:#}f", static_cast<f32>(real)), real < 0}
                 : call("bitcast<f32>", {&raw, 1});
    case Type::f64:
      return std::isnormal(real) ? Expression{fmt::format("{:#}", real), real < 0}
                                 : call("bitcast<f64>", {&raw, 1});
    default:
      return cast(type, raw);
  }
}

/// Signed overflow is undefined in C++, so a signed integer is computed as an unsigned one.
Expression wrapping(Type type, const Expression& a, std::string_view symbol, const Expression& b) {
  const Type bits = ir::unsigned_of(type);
  return ir::is_signed_integer(type) ? cast(type, infix(cast(bits, a), symbol, cast(bits, b)))
                                     : infix(a, symbol, b);
}

Expression convert(Type from, Type to, const Expression& value) {
  if (from != to && ir::is_half(from)) {
    return call(fmt::format("from_{}", ir::name_of(from)), {&value, 1});
  }
  const bool is_plain = to == Type::boolean || to == Type::f32 || to == Type::f64;
  return ir::is_float(from) && !is_plain ? call(fmt::format("to_{}", ir::name_of(to)), {&value, 1})
                                         : cast(to, value);
}

/// C++ would make a narrow result an `int`.
Expression select(Type type, std::span<const Expression> x) {
  const Expression chosen{
      fmt::format("{} ? {} : {}", x[0].operand(), x[1].operand(), x[2].operand()), true};
  return ir::is_narrow(type) ? cast(type, chosen) : chosen;
}

/// CUDA has these atomics for `u64` alone among the 64-bit types.
Expression atomic_on_bits(std::string_view function, Type type, std::span<const Expression> x) {
  if (type != Type::i64 && type != Type::f64) {
    return call(function, x);
  }
  std::vector<Expression> bits{{"(u64*)" + x[0].text}};
  for (const Expression& value : x.subspan(1)) {
    bits.push_back(call("bitcast<u64>", {&value, 1}));
  }
  return call(fmt::format("bitcast<{}>", ir::name_of(type)), std::array{call(function, bits)});
}

}  // namespace

Expression spell_in_cuda(const ir::Program& program, const ir::Instruction& instruction,
                         std::span<const Expression> x) {
  const Type type = instruction.type;
  const std::string name(ir::info(instruction.op).name);
  const auto count = [&] { return shift_count(program, instruction, x[1]); };
  const auto real = [&](const std::string& function) {
    return call(type == Type::f32 ? function + "f" : function, x);
  };
  const auto unfused = [&](std::string_view op) {
    return call(fmt::format("__{}{}_rn", type == Type::f32 ? 'f' : 'd', op), x);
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
    case Op::div:    return ir::is_float(type) ? infix(x[0], "/", x[1]) : call("quotient", x);
    case Op::rem:    return call("rest", x);
    case Op::neg:    return ir::is_float(type) ? Expression{"-" + x[0].operand(), true} : wrapping(type, word(0), "-", x[0]);
    case Op::abs:    return ir::is_float(type) ? real("fabs") : call("magnitude", x);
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
    case Op::select:  return select(type, x);
    case Op::convert: return convert(program.code[instruction.slots[0]].type, type, x[0]);
    case Op::bitcast: return call(fmt::format("bitcast<{}>", ir::name_of(type)), x);

    case Op::round: return real("rint");
    case Op::fma: case Op::sqrt: case Op::rsqrt: case Op::sin: case Op::cos: case Op::atan:
    case Op::exp: case Op::exp2: case Op::log: case Op::log2: case Op::floor: case Op::ceil:
    case Op::trunc: case Op::tanh: case Op::pow: case Op::erf: case Op::copysign:
      return real(name);
    case Op::isnan: case Op::isinf: return cast(type, call(name, x));

    // CUDA's own functions are within 2 ULP over their whole range.
    case Op::precise_sin: return real("sin");
    case Op::precise_cos: return real("cos");
    case Op::precise_exp: return real("exp");
    case Op::precise_log: return real("log");
    case Op::precise_add: return unfused("add");
    case Op::precise_sub: return unfused("sub");
    case Op::precise_mul: return unfused("mul");

    case Op::min: case Op::max: case Op::add_sat: case Op::sub_sat: case Op::rotl:
    case Op::extract_bits: case Op::insert_bits: case Op::subgroup_sum: case Op::subgroup_min:
    case Op::subgroup_max: case Op::subgroup_scan: case Op::subgroup_any: case Op::subgroup_all:
    case Op::subgroup_or: case Op::subgroup_shuffle_up: case Op::subgroup_shuffle_down:
    case Op::subgroup_shuffle_xor:
      return call(name, x);

    case Op::subgroup_shuffle: return call("shuffle", x);
    case Op::subgroup_ballot:  return instruction.field != 0 ? word(0) : Expression{"__ballot_sync(all_lanes(), " + x[0].text + ")"};

    case Op::atomic_load: case Op::atomic_store:
      return call(ir::is_binding(program.memories[instruction.memory].space) ? name : "shared_" + name, x);
    case Op::atomic_add:      return type == Type::f64 ? call("atomicAdd", x) : atomic_on_bits("atomicAdd", type, x);
    case Op::atomic_min:      return call("atomicMin", x);
    case Op::atomic_max:      return call("atomicMax", x);
    case Op::atomic_and:      return atomic_on_bits("atomicAnd", type, x);
    case Op::atomic_or:       return atomic_on_bits("atomicOr", type, x);
    case Op::atomic_xor:      return atomic_on_bits("atomicXor", type, x);
    case Op::atomic_exchange: return atomic_on_bits("atomicExch", type, x);
    case Op::atomic_compare_exchange: return atomic_on_bits("atomicCAS", type, x);

    case Op::barrier: case Op::storage_barrier: return {"__syncthreads()"};
    case Op::subgroup_barrier: return {"__syncwarp(all_lanes())"};

    // These need names or layout, which are the module writer's, or lowering has removed them.
    case Op::parameter: case Op::declare: case Op::size: case Op::load: case Op::store:
    case Op::load_element: case Op::store_element: case Op::extract: case Op::uniform_load:
    case Op::if_: case Op::else_: case Op::loop: case Op::for_: case Op::end: case Op::break_:
    case Op::continue_: case Op::return_: case Op::check: case Op::print: case Op::load8:
    case Op::load16: case Op::load32: case Op::store8: case Op::store16: case Op::store32:
      break;
  }
  // clang-format on
  fail_internal(fmt::format("`{}` has no CUDA expression", name));
}

}  // namespace billow::emit
