#include "ir/builder_state.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <atomic>
#include <ranges>

#include "ir/fail.hpp"
#include "ir/op_table.hpp"

namespace billow::ir {
namespace {

u32 next_serial() {
  static std::atomic<u32> last{0};
  return ++last;
}

/// Whether the result depends on the operand's value as a number, and not only on its bits.
bool needs_true_value(Op op, std::size_t operand) {
  constexpr std::array ops{Op::lt,      Op::le,         Op::div,       Op::rem,
                           Op::min,     Op::max,        Op::add_sat,   Op::sub_sat,
                           Op::convert, Op::atomic_min, Op::atomic_max};
  return std::ranges::count(ops, op) > 0 || (op == Op::for_ && operand == 0);
}

}  // namespace

Builder::State::State() : serial(next_serial()) {}

void Builder::State::fail(const Location& where, const std::string& problem,
                          const std::string& fix) const {
  throw Error(
      ErrorCode::invalid_program,
      fmt::format("kernel `{}`, {}: {}", program.name, short_location(blamed(where)), problem),
      fix);
}

void Builder::State::require(bool holds, const Location& where, const char* problem,
                             const char* fix) const {
  if (!holds) {
    fail(where, problem, fix);
  }
}

void Builder::State::require_own(u32 builder, const Location& where) const {
  require(builder == serial, where, "a value or variable from another kernel is used",
          "pass data between kernels through buffers");
}

Location Builder::State::blamed(Location where) const {
  for (const Call& call : std::views::reverse(calls)) {
    where = call.file == where.file_name() ? call.caller : where;
  }
  return where;
}

void Builder::State::check_constants(const Instruction& instruction) const {
  if (instruction.op == Op::for_ && instruction.operand_count == 3) {
    const Instruction& step = program.code[instruction.slots[2]];
    require(step.op != Op::constant || step.immediate < sign_bit(Type::u32), instruction.where,
            "`for_` has a negative step", "count up, and use `last - i` in the body");
  }
  const std::span<const Id> operands = value_operands(program, instruction);
  for (std::size_t at = 0; at < operands.size(); ++at) {
    const auto wrapped = wrapped_constants.find(operands[at]);
    if (wrapped != wrapped_constants.end() && needs_true_value(instruction.op, at)) {
      fail(instruction.where,
           fmt::format("the constant {} does not fit {}, so `{}` would get another number",
                       wrapped->second, name_of(program.code[operands[at]].type),
                       info(instruction.op).name),
           "compute in a type that holds it, or cast the constant if you mean its bits");
    }
  }
}

Value Builder::State::append(Instruction instruction, std::span<const Value> operands) {
  require(instruction.operand_count + operands.size() <= Instruction::max_operands,
          instruction.where, "an op has too many operands", "pass those that its signature lists");
  for (const Value operand : operands) {
    require_own(operand.builder, instruction.where);
    instruction.add_operand(operand.id);
  }
  check_constants(instruction);
  instruction.where = blamed(instruction.where);
  instruction.type = result_type(program, instruction);
  program.code.push_back(instruction);
  return {static_cast<Id>(program.code.size() - 1), serial};
}

u64 Builder::State::add_trap(const std::string& tag, const Location& where) {
  program.traps.push_back({tag, blamed(where)});
  return program.traps.size() - 1;
}

Value Builder::State::grid_size(u32 axis, const Location& where) {
  std::vector<Parameter>& all = program.parameters;
  const auto number =
      static_cast<u64>(std::ranges::find(all, axis, &Parameter::grid_axis) - all.begin());
  if (number == all.size()) {
    all.push_back({fmt::format("groups_{}", "xyz"[axis]), Type::u32, axis});
  }
  return append({.op = Op::parameter, .type = Type::u32, .immediate = number, .where = where});
}

std::vector<Value> to_words(Builder& builder, Value value, const Location& where) {
  builder.state().require_own(value.builder, where);
  const Type type = builder.program().code[value.id].type;
  if (type != Type::boolean && type != unsigned_of(type)) {
    value = builder.cast(Op::bitcast, unsigned_of(type), value, where);
  }
  if (type != Type::boolean && byte_size(type) == 4) {
    return {value};
  }
  std::vector words{builder.cast(Op::convert, Type::u32, value, where)};
  if (word_count(type) == 2) {
    const Value high = builder.emit(Op::shr, {value, builder.constant(Type::u32, 32)}, where);
    words.push_back(builder.cast(Op::convert, Type::u32, high, where));
  }
  return words;
}

Value from_words(Builder& builder, Type type, std::span<const Value> words, const Location& where) {
  if (type == Type::boolean) {
    return builder.emit(Op::ne, {words[0], builder.constant(Type::u32, 0)}, where);
  }
  const Type bits = unsigned_of(type);
  Value value = bits == Type::u32 ? words[0] : builder.cast(Op::convert, bits, words[0], where);
  if (word_count(type) == 2) {
    const Value high = builder.cast(Op::convert, bits, words[1], where);
    const Value shifted = builder.emit(Op::shl, {high, builder.constant(Type::u32, 32)}, where);
    value = builder.emit(Op::bit_or, {shifted, value}, where);
  }
  return type == bits ? value : builder.cast(Op::bitcast, type, value, where);
}

}  // namespace billow::ir
