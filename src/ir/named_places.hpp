#pragma once

#include "ir/program.hpp"

namespace billow::ir {

/// Makes `auto t = array[i]` mean what it does in C++. Such a `t` is only a name for the place, and
/// each use of it was recorded as a load. If it is never written through, and the memory may be
/// written between its start and a use, that load moves back to its start.
Program keep_named_values(Program program);

}  // namespace billow::ir
