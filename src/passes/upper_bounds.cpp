#include "passes/upper_bounds.hpp"

#include <bit>

#include "passes/passes.hpp"
#include "passes/rewriter.hpp"

namespace billow::passes {

constexpr u64 any_word = ~u32{0};

std::vector<u64> upper_bounds(const ir::Program& program) {
  std::vector<u64> bounds(program.code.size(), any_word);
  for (Id id = 0; id < program.code.size(); ++id) {
    const Instruction& instruction = program.code[id];
    const u64 a = bounds[instruction.slots[0]];
    const u64 b = bounds[instruction.slots[1]];
    const u64 c = bounds[instruction.slots[2]];
    const bool exact_b = program.code[instruction.slots[1]].op == Op::constant;
    const auto bound = [&]() -> u64 {
      switch (instruction.op) {
        case Op::constant:
          return instruction.immediate;
        case Op::local_index:
        case Op::subgroup_index:
        case Op::subgroup_lane:
          return program.options.workgroup_size - 1;
        case Op::add:
        case Op::add_sat:
          return a + b;
        case Op::mul:
          return a * b;
        case Op::div:
          return exact_b && b > 0 ? a / b : a;
        case Op::sub_sat:
          return a;
        case Op::rem:
        case Op::for_:
          return b > 0 ? b - 1 : 0;
        case Op::min:
        case Op::bit_and:
          return std::min(a, b);
        case Op::max:
          return std::max(a, b);
        case Op::bit_or:
        case Op::bit_xor:
          return std::bit_ceil(std::max(a, b) + 1) - 1;
        case Op::shl:
          return b < 32 ? a << b : any_word;
        case Op::shr:
          return exact_b ? a >> (b % 32) : a;
        case Op::extract_bits:
          return c < 32 ? (u64{1} << c) - 1 : any_word;
        case Op::popcount:
        case Op::clz:
        case Op::ctz:
          return 32;
        case Op::select:
          return std::max(b, c);
        case Op::load8:
          return 0xFF;
        case Op::convert: {
          const Type from = program.code[instruction.slots[0]].type;
          return from == ir::unsigned_of(from) ? ir::all_ones(from) : any_word;
        }
        default:
          return any_word;
      }
    };
    bounds[id] = instruction.type == Type::u32 ? std::min(bound(), any_word) : any_word;
  }
  return bounds;
}

ir::Program mark_short_shifts(const ir::Program& program) {
  const std::vector<u64> bounds = upper_bounds(program);
  ir::Program marked = program;
  for (Instruction& shift : marked.code) {
    if (shift.op == Op::shl || shift.op == Op::shr) {
      shift.unchecked = bounds[shift.slots[1]] < ir::bit_size(shift.type);
    }
  }
  return marked;
}

}  // namespace billow::passes
