#pragma once

#include "ir/program.hpp"

namespace billow::ir {

/// Checks the length and the nesting of what a user recorded. It is apart from `verify`, since
/// lowering adds to both and drivers leave room for that.
void verify_size(const Program& program);

}  // namespace billow::ir
