#include "emit/body.hpp"

#include <fmt/format.h>

#include "emit/naming.hpp"
#include "ir/fail.hpp"
#include "ir/op_table.hpp"

namespace billow::emit {
namespace {

/// Longer expressions get a name, even if they are used once.
constexpr std::size_t max_inline_length = 64;

/// Which values may be written where they are used: those with one use and no effect in between.
std::vector<bool> find_inlinable(const ir::Program& program) {
  using ir::Effect;
  using ir::Op;
  std::vector<bool> inlinable(program.code.size());
  std::vector<bool> used(program.code.size());
  ir::Id last_effect = 0;
  for (ir::Id id = 0; id < program.code.size(); ++id) {
    const ir::Instruction& instruction = program.code[id];
    // These evaluate their operands more than once.
    const bool repeats = instruction.op == Op::for_ || instruction.op == Op::uniform_load ||
                         instruction.op == Op::atomic_compare_exchange;
    for (const ir::Id operand : instruction.operands()) {
      inlinable[operand] = !used[operand] && !repeats && operand > last_effect;
      used[operand] = true;
    }
    const Effect effect = ir::info(instruction.op).effect;
    if (effect != Effect::pure && effect != Effect::reads && instruction.op != Op::declare) {
      last_effect = id;
    }
  }
  return inlinable;
}

}  // namespace

Body::Body(const ir::Program& program, std::string (*let)(ir::Type))
    : program_(program),
      let_(let),
      inlinable_(find_inlinable(program)),
      values_(program.code.size()) {}

std::string Body::write_all(
    const std::function<void(const ir::Instruction&, std::vector<Expression>)>& write) {
  for (at_ = 0; at_ < program_.code.size(); ++at_) {
    std::vector<Expression> operands;
    for (const ir::Id operand : ir::value_operands(program_, program_.code[at_])) {
      operands.push_back(values_[operand]);
    }
    if (!write_common(program_.code[at_], operands)) {
      write(program_.code[at_], std::move(operands));
    }
  }
  return std::move(text_);
}

void Body::line(const std::string& statement) {
  text_.append(2 * depth_, ' ').append(statement);
  std::string source = comment_text(short_location(program_.code[at_].where));
  if (source != source_ && !statement.starts_with('}')) {
    text_ += "  // " + source;
    source_ = std::move(source);
  }
  text_ += '\n';
}

void Body::open(const std::string& statement) {
  line(statement + " {");
  ++depth_;
}

void Body::close() {
  --depth_;
  line("}");
}

bool Body::write_common(const ir::Instruction& instruction,
                        const std::vector<Expression>& operands) {
  using enum ir::Op;
  const ir::Op op = instruction.op;
  if (op == if_) {
    open("if (" + operands[0].text + ")");
  } else if (op == else_) {
    --depth_;
    open("} else");
  } else if (op == end) {
    close();
  } else if (op == break_ || op == continue_ || op == return_) {
    line(fmt::format("{};", ir::info(op).name));
  } else if (op == size && ir::fixed_count(program_.memories[instruction.memory]) > 0) {
    define(word(ir::fixed_count(program_.memories[instruction.memory])));
  } else {
    return false;
  }
  return true;
}

std::string Body::new_name(char letter) {
  values_[at_] = {fmt::format("{}{}", letter, names_++)};
  return values_[at_].text;
}

void Body::define(const Expression& value) {
  const ir::Instruction& instruction = program_.code[at_];
  const bool is_trivial =
      ir::info(instruction.op).effect == ir::Effect::pure && instruction.operand_count == 0;
  // WGSL evaluates ops on literals as it compiles, and rejects those that overflow. `fold` leaves
  // none of them.
  const bool may_inline =
      program_.options.optimize &&
      (is_trivial || (inlinable_[at_] && value.text.size() <= max_inline_length));
  if (instruction.type == ir::Type::none) {
    line(value.text + ";");
  } else if (may_inline) {
    values_[at_] = value;
  } else {
    line(fmt::format("{} {} = {};", let_(instruction.type), new_name(), value.text));
  }
}

std::string Body::element(const std::string& name, const ir::Instruction& access) const {
  const ir::MemoryInfo& memory = program_.memories[access.memory];
  if (!ir::is_indexed(memory)) {
    return name;
  }
  // A constant index past the end does not compile, even where a guard makes it harmless.
  const ir::Instruction& index = program_.code[access.slots[0]];
  const u64 most = (u64{1} << 32) / std::min(ir::byte_size(memory.element), 4U);
  const u64 count =
      (memory.count > 0 ? memory.count : most) * (ir::bytes_moved(access.op) > 0 ? 4 : 1);
  const bool is_past_end = index.op == ir::Op::constant && index.immediate >= count;
  return fmt::format("{}[{}]", name, is_past_end ? "0u" : values_[access.slots[0]].text);
}

}  // namespace billow::emit
