#include "passes/passes.hpp"
#include "passes/rewriter.hpp"

namespace billow::passes {
namespace {

/// The invocation that first swaps the `taken` word writes the rest; nobody leaves the kernel.
void record_failure(Rewriter& out, u32 sidecar, const Instruction& check) {
  const auto write = [&](Op op, ir::TrapWord word, Id value) {
    return out.emit({.op = op, .unchecked = true, .memory = sidecar},
                    {out.constant(static_cast<u64>(word)), value});
  };
  out.emit(Op::if_, {out.emit(Op::bit_not, {check.slots[0]})});
  const Id taken = write(Op::atomic_exchange, ir::TrapWord::taken, out.constant(1));
  out.emit(Op::if_, {out.emit(Op::eq, {taken, out.constant(0)})});
  const Id first_of_group = out.emit(
      Op::mul, {out.emit(Op::group_index), out.constant(out.result().options.workgroup_size)});
  write(Op::atomic_store, ir::TrapWord::site, out.constant(check.immediate));
  write(Op::atomic_store, ir::TrapWord::value, check.slots[1]);
  write(Op::atomic_store, ir::TrapWord::invocation,
        out.emit(Op::add, {first_of_group, out.emit(Op::local_index)}));
  out.emit(Op::end);
  out.emit(Op::end);
}

}  // namespace

ir::Program lower_traps(const ir::Program& program) {
  if (!program.can_trap()) {
    return program;
  }
  Rewriter out(program);
  const u32 sidecar = out.declare(ir::trap_sidecar());
  for (Id id = 0; id < program.code.size(); ++id) {
    const Instruction instruction = out.read(id);
    if (instruction.op == Op::check) {
      record_failure(out, sidecar, instruction);
    } else {
      out.replace(id, out.append(instruction));
    }
  }
  return out.finish();
}

}  // namespace billow::passes
