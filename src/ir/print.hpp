#pragma once

#include <string>

#include "ir/program.hpp"

namespace billow::ir {

/// The program as text, one instruction a line, with constants written where they are used.
std::string print(const Program& program);

}  // namespace billow::ir
