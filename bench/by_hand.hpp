#pragma once

#include <functional>

#include "billow/ir.hpp"

namespace billow::bench {

/// Sets up a copy of `vectors` of 16 bytes with wgpu's own calls, on the adapter of this name. The
/// function dispatches it `times`, and spins until it can return the last word of the output, which
/// is one more than that of the input.
std::function<u32()> copy_by_hand(const std::string& adapter, u32 vectors, u32 times);

}  // namespace billow::bench
