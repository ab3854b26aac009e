#pragma once

/// Each pass takes a valid program and returns one that means the same.

#include "ir/verify.hpp"

namespace billow::passes {

enum class Target : std::uint8_t {
  wgsl,         ///< An index that is out of range stays inside its array.
  wgsl_sliced,  ///< The same, for bindings that may start anywhere: see `fit_to_webgpu`.
  cuda,         ///< Such an index may do anything.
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
ir::Program guard_bounds(const ir::Program& program, Target target);

/// Marks each shift whose count is known to be less than the width, and so needs no mask.
ir::Program mark_short_shifts(const ir::Program& program);

/// Turns `load8` and its like into accesses that the target has.
ir::Program expand_bytes(const ir::Program& program, Target target);

/// Turns each `check` and `print` into writes to the sidecar, which becomes the last binding.
ir::Program lower_sidecar(const ir::Program& program);

/// Leaves only memory that WGSL can declare; it comes after the guards. With `is_sliced`, the
/// parameters gain a byte for each binding, four to a word: how far into its range it starts.
ir::Program fit_to_webgpu(const ir::Program& program, bool is_sliced);

/// Computes narrow values in 32 bits, and splits parameters into words.
ir::Program widen(const ir::Program& program);

/// Runs the passes in order: the program that an emitter gets.
ir::Verified lower(const ir::Verified& program, Target target);

}  // namespace billow::passes
