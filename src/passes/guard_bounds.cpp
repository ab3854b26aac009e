#include <bit>

#include "passes/passes.hpp"
#include "passes/rewriter.hpp"

namespace billow::passes {
namespace {

constexpr u64 any_word = ~u32{0};

/// The largest value that each `u32` of a program can take.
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
        default:
          return any_word;
      }
    };
    bounds[id] = instruction.type == Type::u32 ? std::min(bound(), any_word) : any_word;
  }
  return bounds;
}

class Guards {
 public:
  Guards(const ir::Program& program, Indices indices)
      : program_(program),
        indices_(indices),
        bounds_(upper_bounds(program)),
        out_(program),
        in_range_(program.code.size()) {}

  ir::Program run() {
    for (Id id = 0; id < program_.code.size(); ++id) {
      Instruction instruction = out_.read(id);
      const bool guarded = needs_guard(program_.code[id]);
      instruction.unchecked = ir::info(instruction.op).on_memory();
      if (guarded) {
        out_.replace(id, guard(id, instruction));
      } else if (instruction.op == Op::extract) {
        out_.replace(id, or_zero(in_range_[program_.code[id].slots[0]], out_.append(instruction)));
      } else {
        out_.replace(id, out_.append(instruction));
      }
    }
    return out_.finish();
  }

 private:
  bool needs_guard(const Instruction& access) const {
    if (!ir::info(access.op).on_memory() || access.unchecked) {
      return false;
    }
    const ir::MemoryInfo& memory = program_.memories[access.memory];
    return ir::is_indexed(memory) && bounds_[access.slots[0]] >= memory.count;
  }

  Id or_zero(std::optional<Id> in_range, Id value) {
    const Type type = out_.result().code[value].type;
    return in_range ? out_.emit(Op::select, {*in_range, value, out_.constant(0, type)}) : value;
  }

  Id guard(Id id, Instruction access) {
    const Id index = access.slots[0];
    const Id size = out_.append({.op = Op::size, .memory = access.memory});
    const Id in_range = out_.emit(Op::lt, {index, size});
    if (program_.options.bounds == Bounds::trap) {
      out_.emit({.op = Op::check, .immediate = access.immediate}, {in_range, index});
    }
    if (indices_ == Indices::trusted && ir::info(access.op).effect != ir::Effect::writes) {
      access.slots[0] = or_zero(in_range, index);  // Every array has room for one element.
    }
    if (access.type == Type::element) {
      in_range_[id] = in_range;  // Each `extract` applies it.
      return out_.append(access);
    }
    if (ir::info(access.op).effect == ir::Effect::reads) {
      return or_zero(in_range, out_.append(access));
    }
    const bool returns = access.type != Type::none;
    const u32 previous = returns ? out_.declare({.element = {.fields = {{"", access.type}}}}) : 0;
    out_.emit(Op::if_, {in_range});
    const Id result = out_.append(access);
    if (returns) {
      out_.emit({.op = Op::store, .memory = previous}, {result});
    }
    out_.emit(Op::end);
    return returns ? out_.append({.op = Op::load, .memory = previous}) : result;
  }

  const ir::Program& program_;
  Indices indices_;
  std::vector<u64> bounds_;
  Rewriter out_;
  std::vector<std::optional<Id>> in_range_;
};

}  // namespace

ir::Program guard_bounds(const ir::Program& program, Indices indices) {
  return Guards(program, indices).run();
}

}  // namespace billow::passes
