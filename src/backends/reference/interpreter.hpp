#pragma once

/// Runs unlowered IR on the host. This is the definition of what a program means.

#include <span>
#include <vector>

#include "ir/verify.hpp"

namespace billow::reference {

/// Small, so that even a small workgroup has several.
inline constexpr u32 subgroup_size = 16;

/// What memory that starts undefined is filled with, so that reading it shows.
inline constexpr std::byte poison{0xCD};

struct Launch {
  std::span<const u32> parameters;
  std::vector<std::span<std::byte>> bindings;  ///< With the sidecar last, if there is one.
  u32 groups = 0;
};

/// Runs the workgroups one after another. Each invocation runs alone until it meets a barrier or a
/// subgroup op. Throws for an unchecked access out of range, and for a shuffle from a missing lane.
void interpret(const ir::Verified& program, const Launch& launch);

}  // namespace billow::reference
