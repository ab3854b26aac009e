#include "emit/naming.hpp"

#include <algorithm>

#include "ir/op_table.hpp"

namespace billow::emit {

std::string identifier(std::string_view name, std::string_view fallback) {
  std::string kept;
  for (const char c : name) {
    const bool letter = (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z');
    if (letter || (!kept.empty() && c >= '0' && c <= '9')) {
      kept += c;
    } else if (!kept.empty() && kept.back() != '_') {
      kept += '_';
    }
  }
  if (kept.ends_with('_')) {
    kept.pop_back();
  }
  return kept.empty() ? std::string(fallback) : kept;
}

std::string comment_text(std::string_view text) {
  std::string kept(text);
  std::ranges::replace_if(kept, [](char c) { return c < ' ' || c > '~' || c == '\\'; }, '?');
  return kept;
}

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

}  // namespace billow::emit
