#pragma once

/// Each pass takes a valid program and returns one that means the same.

#include "ir/verify.hpp"

namespace billow::passes {

/// What a target does with an index that is out of range.
enum class Indices : std::uint8_t {
  clamped,  ///< It stays inside the array, as in WGSL.
  trusted,  ///< Anything, as in CUDA.
};

/// Replaces each short `for_` that has constant bounds with copies of its body.
ir::Program unroll(const ir::Program& program);

/// Evaluates ops on constants, applies identities, and keeps the taken side of a constant `if_`.
ir::Program fold(const ir::Program& program);

/// Reuses values that are already computed, and those that a variable is known to hold.
ir::Program merge_common(const ir::Program& program);

/// Drops what no effect depends on.
ir::Program drop_dead(const ir::Program& program);

/// Makes each access that might be out of range test its index, and marks all as unchecked. A
/// guarded load still happens, with no branch, and its result is discarded.
ir::Program guard_bounds(const ir::Program& program, Indices indices);

/// Turns each `check` into writes to the sidecar, which becomes the last binding.
ir::Program lower_traps(const ir::Program& program);

/// Runs the passes in order: the program that an emitter gets.
ir::Verified lower(const ir::Verified& program, Indices indices = Indices::clamped);

}  // namespace billow::passes
