#pragma once

/// Each pass takes a valid program and returns one that means the same.

#include "ir/verify.hpp"

namespace billow::passes {

/// Replaces each short `for_` that has constant bounds with copies of its body.
ir::Program unroll(const ir::Program& program);

/// Evaluates ops on constants, applies identities, and keeps the taken side of a constant `if_`.
ir::Program fold(const ir::Program& program);

/// Reuses values that are already computed, and those that a variable is known to hold.
ir::Program merge_common(const ir::Program& program);

/// Drops what no effect depends on.
ir::Program drop_dead(const ir::Program& program);

/// Makes each access that might be out of range test its index, and marks all as unchecked. A
/// guarded load still happens and its result is discarded, so the target must tolerate it, as WGSL
/// does.
ir::Program guard_bounds(const ir::Program& program);

/// Turns each `check` into writes to the sidecar, which becomes the last binding.
ir::Program lower_traps(const ir::Program& program);

/// Runs the passes in order: the program that an emitter gets.
ir::Verified lower(const ir::Verified& program);

}  // namespace billow::passes
