#pragma once

/// How CUDA spells constants and the ops that compute a value from values.

#include "emit/expression.hpp"
#include "ir/program.hpp"

namespace billow::emit {

/// The types and functions that the spellings use. It needs `workgroup_size` to be defined.
extern const std::string_view cuda_prelude;

/// An atomic op takes its place as the first operand.
Expression spell_in_cuda(const ir::Program& program, const ir::Instruction& instruction,
                         std::span<const Expression> x);

}  // namespace billow::emit
