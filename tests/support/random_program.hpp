#pragma once

#include "billow/billow.hpp"

namespace billow::test {

/// The words of output that each invocation has. After them come a few that all share.
inline constexpr u32 random_program_slots = 4;

/// A valid kernel of `(u32 parameter, In<u32> input, InOut<u32> output)`, with branches, loops,
/// every type, arrays, atomics, barriers and prints. Its result depends on no schedule, subgroup
/// size or rounding. With 64-bit atomics, it also takes an `InOut<u64>` of `wide_total_count`.
Kernel random_program(u64 seed, bool optimize, const Limits& capabilities);

/// One for each kind of atomic update, since those of different kinds do not commute.
inline constexpr u32 wide_total_count = 6;

/// The workgroups that the program runs in, along each axis. Those after its rank are 1.
std::array<u32, 3> random_program_groups(u64 seed);

}  // namespace billow::test
