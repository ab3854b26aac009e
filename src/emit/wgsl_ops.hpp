#pragma once

/// How WGSL spells constants and the ops that compute a value from values.

#include <span>
#include <string>

#include "emit/expression.hpp"
#include "emit/wgsl_functions.hpp"

namespace billow::emit {

class WgslOps {
 public:
  explicit WgslOps(const ir::Program& program) : program_(program), functions_(program.target) {}

  Expression spell(const ir::Instruction& instruction, std::span<const Expression> operands);

  /// The functions that the spellings so far call.
  std::string functions() const { return functions_.text(); }

 private:
  Expression constant(const ir::Instruction& instruction);
  Expression convert(ir::Type from, ir::Type to, const Expression& value);
  Expression precise(ir::Type type, std::string_view symbol, std::span<const Expression> x);
  Expression shuffle(const ir::Instruction& instruction, std::string_view other,
                     std::string_view exists, std::span<const Expression> x);
  Expression bit_field(const char* function, const ir::Instruction& instruction,
                       std::span<const Expression> operands) const;
  Expression helper(const std::string& name, std::span<const Expression> operands);
  Expression typed_helper(std::string_view name, ir::Type type,
                          std::span<const Expression> operands);

  const ir::Program& program_;
  WgslFunctions functions_;
};

}  // namespace billow::emit
