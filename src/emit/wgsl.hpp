#pragma once

#include <string>

#include "ir/verify.hpp"

namespace billow::emit {

/// A lowered program as a WGSL module whose entry point is `main`.
///
/// Its bindings are group 0, in order. Group 1 holds one uniform buffer of 32-bit words: the grid
/// as `(x, y, 1, groups)`, then the parameters, then the number of elements in each binding.
std::string wgsl(const ir::Verified& lowered);

}  // namespace billow::emit
