#pragma once

/// Runs unlowered IR on the host. This is the definition of what a program means.

#include "backends/reference/memory.hpp"
#include "billow/device.hpp"

namespace billow::reference {

struct Launch {
  std::span<const u32> parameters;
  std::vector<View> bindings;
  u32 groups = 0;
};

/// Runs the workgroups one after another. Each invocation runs alone until it meets a barrier or a
/// subgroup op, or in a shuffled run an atomic. Throws at the first rule that one breaks.
void interpret(const Plan& plan, const Launch& launch, const ReferenceOptions& options);

}  // namespace billow::reference
