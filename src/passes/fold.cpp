#include <bit>

#include "passes/passes.hpp"
#include "passes/rewriter.hpp"

namespace billow::passes {
namespace {

class Folder {
 public:
  explicit Folder(const ir::Program& program)
      : program_(program), ends_(program.region_ends()), out_(program) {}

  ir::Program run() {
    copy(0, static_cast<Id>(program_.code.size()));
    return out_.finish();
  }

 private:
  void copy(Id begin, Id end) {
    for (Id id = begin; id < end; ++id) {
      const Instruction instruction = out_.read(id);
      const auto condition = instruction.op == Op::if_ ? known(instruction, 0) : std::nullopt;
      if (!condition) {
        out_.replace(id, simplify(instruction));
        continue;
      }
      const Id middle = ends_[id];
      const Id last = program_.code[middle].op == Op::else_ ? ends_[middle] : middle;
      if (*condition != 0) {
        copy(id + 1, middle);
        declare_shared(middle, last);
      } else {
        declare_shared(id, middle);
        copy(middle + 1, last);
      }
      id = last;
    }
  }

  /// Bindings and workgroup memory outlive the side of an `if_` that declares them.
  void declare_shared(Id begin, Id end) {
    for (Id id = begin; id < end; ++id) {
      const Instruction& instruction = program_.code[id];
      if (instruction.op == Op::declare &&
          program_.memories[instruction.memory].space != ir::Space::private_) {
        out_.append(out_.read(id));
      }
    }
  }

  std::optional<u64> known(const Instruction& instruction, std::size_t operand) const {
    return operand < instruction.operand_count ? out_.constant_of(instruction.slots.at(operand))
                                               : std::nullopt;
  }

  Id simplify(const Instruction& instruction) {
    const ir::OpInfo& op = ir::info(instruction.op);
    if (instruction.op == Op::size && ir::fixed_count(program_.memories[instruction.memory]) > 0) {
      return out_.constant(ir::fixed_count(program_.memories[instruction.memory]));
    }
    if (op.effect != ir::Effect::pure || op.evaluate == nullptr) {
      return out_.append(instruction);
    }
    std::array<u64, Instruction::max_operands> bits{};
    bool all_known = true;
    for (std::size_t i = 0; i < instruction.operand_count; ++i) {
      all_known = all_known && known(instruction, i).has_value();
      bits.at(i) = known(instruction, i).value_or(0);
    }
    const Type type = ir::generic_type(out_.result(), instruction);
    if (all_known) {
      return out_.constant(op.evaluate({type, instruction.type, bits.data()}), instruction.type);
    }
    if (instruction.op == Op::select && known(instruction, 0)) {
      return instruction.slots[bits[0] != 0 ? 1 : 2];
    }
    if (instruction.op == Op::convert && type == instruction.type) {
      return instruction.slots[0];
    }
    // Floats have few identities: x + 0 changes -0, and x * 0 keeps NaN.
    const auto simpler = ir::is_float(type) ? std::nullopt : apply_identities(instruction);
    return simpler ? *simpler : out_.append(instruction);
  }

  std::optional<Id> apply_identities(const Instruction& instruction) {
    const Op op = instruction.op;
    const Id a = instruction.slots[0];
    const Id b = instruction.slots[1];
    if (op == Op::bit_not && out_.result().code[a].op == Op::bit_not) {
      return out_.result().code[a].slots[0];
    }
    if (op == Op::select && b == instruction.slots[2]) {
      return b;
    }
    if (instruction.operand_count != 2) {
      return std::nullopt;
    }
    if (const auto right = known(instruction, 1)) {
      return with_constant(instruction, a, *right);
    }
    const bool commutes = op == Op::add || op == Op::mul || op == Op::bit_and || op == Op::bit_or ||
                          op == Op::bit_xor;
    const auto left = known(instruction, 0);
    return commutes && left ? with_constant(instruction, b, *left) : std::nullopt;
  }

  /// `x op c`, if there is a cheaper way to say it.
  std::optional<Id> with_constant(const Instruction& instruction, Id x, u64 c) {
    const Type type = instruction.type;
    const u64 ones = ir::all_ones(type);
    const auto when = [](bool holds, Id id) { return holds ? std::optional(id) : std::nullopt; };
    const bool power_of_two = type == Type::u32 && std::has_single_bit(c);
    switch (instruction.op) {
      case Op::add:
      case Op::sub:
      case Op::bit_xor:
      case Op::shl:
      case Op::shr:
        return when(c == 0, x);
      case Op::bit_or:
        return c == ones ? out_.constant(c, type) : when(c == 0, x);
      case Op::bit_and:
        return c == 0 ? out_.constant(0, type) : when(c == ones, x);
      case Op::mul:
        return c == 0 ? out_.constant(0, type) : when(c == 1, x);
      case Op::div:  // WGSL does not compile a division by a constant zero.
        if (c > 1 && power_of_two) {
          return out_.emit(Op::shr, {x, out_.constant(std::countr_zero(c))});
        }
        return when(c <= 1, x);
      case Op::rem:
        if (c <= 1) {
          return out_.constant(0, type);
        }
        return power_of_two ? std::optional(out_.emit(Op::bit_and, {x, out_.constant(c - 1)}))
                            : std::nullopt;
      default:
        return std::nullopt;
    }
  }

  const ir::Program& program_;
  std::vector<Id> ends_;
  Rewriter out_;
};

}  // namespace

ir::Program fold(const ir::Program& program) {
  return Folder(program).run();
}

}  // namespace billow::passes
