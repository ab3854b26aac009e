#pragma once

#include "billow/billow.hpp"

namespace billow::test {

inline constexpr u32 random_program_groups = 2;
/// The words of output that each invocation has. After them come a few that all share.
inline constexpr u32 random_program_slots = 4;

/// A valid kernel of `(u32 parameter, In<u32> input, InOut<u32> output)`, with branches, loops,
/// every type, arrays, atomics, barriers and prints. Its result depends on no schedule, subgroup
/// size or rounding.
Kernel random_program(u64 seed, bool optimize, const Limits& capabilities);

}  // namespace billow::test
