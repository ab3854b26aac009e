#pragma once

#include <span>
#include <string>
#include <string_view>

#include "ir/program.hpp"

namespace billow::emit {

struct Expression {
  std::string text;
  bool compound = false;  ///< Needs parentheses as the operand of an operator.

  std::string operand() const { return compound ? "(" + text + ")" : text; }
};

/// `function(operands...)`.
Expression call(std::string_view function, std::span<const Expression> operands);
Expression infix(const Expression& a, std::string_view symbol, const Expression& b);
/// A `u32` literal.
Expression word(u64 value);
/// The count of a shift, brought below the width of its type.
Expression shift_count(const ir::Program& program, const ir::Instruction& shift,
                       const Expression& count);

}  // namespace billow::emit
