#include <fmt/format.h>

#include <algorithm>

#include "ir/builder_state.hpp"
#include "ir/op_table.hpp"
#include "ir/sidecar.hpp"

namespace billow::ir {
namespace {

void require_op(const Builder::State& state, bool fits, const Location& where) {
  state.require(fits, where, "an op is given to the wrong Builder call",
                "see each call's description for the ops that it appends");
}

}  // namespace

Builder::Builder(std::string name, const KernelOptions& options, const Limits& target)
    : state_(std::make_unique<State>()) {
  state_->program.name = std::move(name);
  state_->program.options = options;
  state_->program.target = target;
}

Builder::~Builder() = default;

const Limits& Builder::target() const {
  return state_->program.target;
}

const KernelOptions& Builder::options() const {
  return state_->program.options;
}

const Program& Builder::program() const {
  return state_->program;
}

Value Builder::parameter(std::string name, Type type, Location where) {
  Program& program = state_->program;
  const auto number = static_cast<u32>(program.parameters.size());
  program.parameters.push_back({std::move(name), type});
  program.arguments.push_back({.is_binding = false, .number = number});
  return state_->append({.op = Op::parameter, .type = type, .immediate = number, .where = where});
}

Memory Builder::declare(MemoryInfo info, Location where) {
  state_->require(!info.element.fields.empty(), where, "an element has no fields", "give it one");
  Program& program = state_->program;
  const auto number = static_cast<u32>(program.memories.size());
  if (is_binding(info.space)) {
    program.arguments.push_back({.is_binding = true, .number = number});
  }
  program.memories.push_back(std::move(info));
  state_->append({.op = Op::declare, .memory = number, .where = where});
  return {number, state_->serial};
}

Value Builder::constant(Type type, u64 bits, Location where) {
  const u64 kept = type == Type::boolean ? static_cast<u64>(bits != 0) : bits & all_ones(type);
  return state_->append({.op = Op::constant, .type = type, .immediate = kept, .where = where});
}

Value Builder::emit(Op op, std::span<const Value> operands, Location where) {
  require_op(*state_,
             !info(op).on_memory() && info(op).result() != '?' && op != Op::declare &&
                 op != Op::size && op != Op::check && op != Op::print,
             where);
  return state_->append({.op = op, .where = where}, operands);
}

Value Builder::cast(Op op, Type to, Value value, Location where) {
  require_op(*state_, op == Op::convert || op == Op::bitcast, where);
  return state_->append({.op = op, .type = to, .where = where}, {&value, 1});
}

Value Builder::part(Op op, Value value, u32 part, Location where) {
  require_op(*state_, op == Op::extract || op == Op::subgroup_ballot, where);
  state_->require_own(value.builder, where);
  Instruction instruction{.op = op, .field = part, .where = where};
  std::size_t parts = 4;
  if (op == Op::extract) {
    const Instruction& whole = state_->program.code[value.id];
    state_->require(whole.type == Type::element, where, "`extract` is applied to a scalar",
                    "apply it to the result of `load_element` or `uniform_load`");
    const auto& fields = state_->program.memories[whole.memory].element.fields;
    parts = fields.size();
    instruction.type = part < parts ? fields[part].type : Type::none;
  }
  state_->require(part < parts, where, "there is no such part", "count parts from zero");
  return state_->append(instruction, {&value, 1});
}

Value Builder::access(Op op, const Place& place, std::span<const Value> operands, Location where) {
  require_op(*state_, info(op).on_memory() || op == Op::size, where);
  state_->require_own(place.memory.builder, where);
  const MemoryInfo& memory = state_->program.memories[place.memory.id];
  state_->require(place.field < memory.element.fields.size(), where, "there is no such field",
                  "count fields from zero");
  state_->require(place.name < state_->program.name_starts.size(), where, "a place has a name",
                  "leave `Place::name` zero");
  state_->require(place.index.has_value() == (is_indexed(memory) && op != Op::size), where,
                  "an index is missing or out of place", "index arrays, and not lone variables");
  Instruction instruction{.op = op,
                          .unchecked = place.unchecked,
                          .memory = place.memory.id,
                          .field = place.field,
                          .name = place.name,
                          .where = where};
  if (place.index) {
    state_->require_own(place.index->builder, where);
    instruction.add_operand(place.index->id);
    if (options().bounds == Bounds::trap && !place.unchecked) {
      instruction.immediate = state_->add_trap("index out of range", where);
    }
  }
  return state_->append(instruction, operands);
}

void Builder::reopen_as_else(Value end, Location where) {
  state_->require_own(end.builder, where);
  std::vector<Instruction>& code = state_->program.code;
  state_->require(end.id + 1 == code.size() && code.back().op == Op::end, where,
                  "`else_` does not follow its `if_`", "write `if_(...).else_(...)`");
  code.back() = {.op = Op::else_, .where = state_->blamed(where)};
}

void Builder::check(Value condition, const std::string& tag, Value value, Location where) {
  state_->append({.op = Op::check, .immediate = state_->add_trap(tag, where), .where = where},
                 std::array{condition, value});
}

void Builder::print(const std::string& format, std::span<const Value> values, Location where) {
  PrintSite site{format};
  std::vector<Value> words;
  for (const Value value : values) {
    std::ranges::copy(to_words(*this, value, where), std::back_inserter(words));
    site.types.push_back(program().code[value.id].type);
  }
  try {
    format_line(site, std::vector<u32>(words.size()));
  } catch (const fmt::format_error& error) {
    state_->fail(where, fmt::format("the format of `print_` is wrong: {}", error.what()),
                 "give it one `{}` for each value");
  }
  if (words.empty()) {
    words.push_back(constant(Type::u32, 0, where));
  }
  for (const Value word : words) {
    state_->append({.op = Op::print, .immediate = program().prints.size(), .where = where},
                   {&word, 1});
  }
  state_->program.prints.push_back(std::move(site));
}

}  // namespace billow::ir
