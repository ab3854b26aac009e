#include "emit/expression.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

namespace billow::emit {

Expression call(std::string_view function, std::span<const Expression> operands) {
  std::vector<std::string> parts;
  for (const Expression& operand : operands) {
    // In a list, a bare `<` could start a template.
    parts.push_back(operand.text.find(" < ") == std::string::npos ? operand.text
                                                                  : operand.operand());
  }
  return {fmt::format("{}({})", function, fmt::join(parts, ", "))};
}

Expression infix(const Expression& a, std::string_view symbol, const Expression& b) {
  return {fmt::format("{} {} {}", a.operand(), symbol, b.operand()), true};
}

Expression word(u64 value) {
  return {value < 0x10000 ? fmt::format("{}u", value) : fmt::format("{:#x}u", value)};
}

Expression shift_count(const ir::Program& program, const ir::Instruction& shift,
                       const Expression& count) {
  const u32 mask = ir::bit_size(shift.type) - 1;
  const ir::Instruction& source = program.code[shift.slots[1]];
  if (source.op == ir::Op::constant) {
    return word(source.immediate & mask);
  }
  return shift.unchecked ? count : infix(count, "&", word(mask));
}

}  // namespace billow::emit
