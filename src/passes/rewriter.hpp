#pragma once

#include <initializer_list>
#include <optional>
#include <vector>

#include "ir/op_table.hpp"

namespace billow::passes {

using ir::Id;
using ir::Instruction;
using ir::Op;
using ir::Type;

/// Builds a new program from an old one, and remembers what each old value has become.
class Rewriter {
 public:
  explicit Rewriter(const ir::Program& source)
      : source_(source), result_(source), renamed_(source.code.size()) {
    result_.code.clear();
  }

  /// An old instruction with its operands renamed. What `emit` appends next takes its location.
  Instruction read(Id old) {
    Instruction instruction = source_.code[old];
    for (Id& operand : instruction.operands()) {
      operand = renamed_[operand];
    }
    where_ = instruction.where;
    return instruction;
  }

  void replace(Id old, Id replacement) { renamed_[old] = replacement; }

  Id append(Instruction instruction) {
    instruction.where = where_;
    instruction.type = ir::result_type(result_, instruction);
    result_.code.push_back(instruction);
    return static_cast<Id>(result_.code.size() - 1);
  }

  Id emit(Instruction instruction, std::initializer_list<Id> operands = {}) {
    for (const Id operand : operands) {
      instruction.add_operand(operand);
    }
    return append(instruction);
  }

  Id emit(Op op, std::initializer_list<Id> operands = {}) {
    return emit(Instruction{.op = op}, operands);
  }

  Id constant(u64 bits, Type type = Type::u32) {
    return append({.op = Op::constant, .type = type, .immediate = bits});
  }

  Type type_of(Id id) const { return result_.code[id].type; }
  /// Each appends nothing if the value has that type.
  Id convert(Type to, Id value) { return cast(Op::convert, to, value); }
  Id bitcast(Type to, Id value) { return cast(Op::bitcast, to, value); }

  /// Adds memory, and appends its declaration.
  u32 declare(ir::MemoryInfo memory) {
    result_.memories.push_back(std::move(memory));
    const auto number = static_cast<u32>(result_.memories.size() - 1);
    append({.op = Op::declare, .memory = number});
    return number;
  }

  /// The bits of a new value, if it is a constant.
  std::optional<u64> constant_of(Id id) const {
    const Instruction& instruction = result_.code[id];
    return instruction.op == Op::constant ? std::optional(instruction.immediate) : std::nullopt;
  }

  ir::Program& result() { return result_; }
  ir::Program finish() { return std::move(result_); }

 private:
  Id cast(Op op, Type to, Id value) {
    return type_of(value) == to ? value : emit({.op = op, .type = to}, {value});
  }

  const ir::Program& source_;
  ir::Program result_;
  std::vector<Id> renamed_;
  Location where_;
};

/// The program with each instruction replaced by what `replace(out, instruction)` appends. That
/// returns the value which stands for it.
template <class Replace>
ir::Program rewrite(const ir::Program& program, const Replace& replace) {
  Rewriter out(program);
  for (Id id = 0; id < program.code.size(); ++id) {
    out.replace(id, replace(out, out.read(id)));
  }
  return out.finish();
}

}  // namespace billow::passes
