#pragma once

/// How WGSL spells constants and the ops that compute a value from values.

#include <set>
#include <span>
#include <string>

#include "emit/expression.hpp"
#include "ir/program.hpp"

namespace billow::emit {

class WgslOps {
 public:
  explicit WgslOps(const ir::Program& program) : program_(program) {}

  Expression spell(const ir::Instruction& instruction, std::span<const Expression> operands);

  /// The functions that the spellings so far call.
  const std::set<std::string>& helpers() const { return helpers_; }

 private:
  Expression constant(const ir::Instruction& instruction);
  Expression convert(const ir::Instruction& instruction, const Expression& value);
  Expression shift_count(const ir::Instruction& instruction, const Expression& count) const;
  Expression bit_field(const char* function, const ir::Instruction& instruction,
                       std::span<const Expression> operands) const;
  Expression helper(const std::string& name, const std::string& definition,
                    std::span<const Expression> operands);

  const ir::Program& program_;
  std::set<std::string> helpers_;
};

}  // namespace billow::emit
