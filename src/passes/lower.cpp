#include <array>

#include "ir/fail.hpp"
#include "passes/passes.hpp"

namespace billow::passes {

ir::Verified lower(const ir::Verified& program) {
  constexpr std::array order{
      fold,          // makes loop bounds constant
      unroll,        //
      merge_common,  // forwards variables, which gives `fold` more constants
      fold,          //
      drop_dead,     // spares unused loads their guards
      guard_bounds,  // may add traps
      lower_traps,   //
      fold,          //
      merge_common,  // shares the guards
      drop_dead,
  };
  ir::Program current = *program;
  for (const auto pass : order) {
    current = pass(current);
  }
  try {
    return ir::verify(std::move(current));
  } catch (const Error& error) {
    // The sidecar is the one thing that lowering adds which a limit of the device can refuse.
    if (program->can_trap() && program->bindings().size() == program->target.bindings) {
      throw;
    }
    fail_internal("lowering made an invalid program: " + error.message());
  }
}

}  // namespace billow::passes
