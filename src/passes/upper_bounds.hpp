#pragma once

#include "ir/program.hpp"

namespace billow::passes {

/// The largest value that each `u32` of a program can take.
std::vector<u64> upper_bounds(const ir::Program& program);

}  // namespace billow::passes
