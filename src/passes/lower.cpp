#include "ir/fail.hpp"
#include "passes/passes.hpp"

namespace billow::passes {

ir::Verified lower(const ir::Verified& program, Target target) {
  ir::Program current = expand_bytes(*program, target);
  const auto optimize = [&](std::initializer_list<ir::Program (*)(const ir::Program&)> order) {
    for (const auto pass : order) {
      current = program->options.optimize ? pass(current) : std::move(current);
    }
  };
  optimize({
      fold,          // makes loop bounds constant
      unroll,        //
      merge_common,  // forwards variables, which gives `fold` more constants
      fold,          //
      drop_dead,     // spares unused loads their guards
  });
  current = lower_sidecar(guard_bounds(current, target));  // Guards may add traps.
  if (target != Target::cuda) {
    current = fit_to_webgpu(current, target == Target::wgsl_sliced);
  }
  current = widen(current);
  optimize({
      fold,          //
      merge_common,  // shares the guards
      drop_dead,     //
      mark_short_shifts,
  });
  try {
    return ir::verify(std::move(current));
  } catch (const Error& error) {
    // The sidecar is the one thing that lowering adds which a limit of the device can refuse.
    if (program->has_sidecar() && program->bindings().size() == program->target.bindings) {
      throw;
    }
    fail_internal("lowering made an invalid program: " + error.message());
  }
}

}  // namespace billow::passes
