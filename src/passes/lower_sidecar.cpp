#include "ir/sidecar.hpp"
#include "passes/passes.hpp"
#include "passes/word.hpp"

namespace billow::passes {
namespace {

Word invocation(Rewriter& out) {
  const Word first = Word{&out, out.emit(Op::group_index)} * out.result().options.workgroup_size;
  return first + Word{&out, out.emit(Op::local_index)};
}

/// The invocation that first swaps the `taken` word writes the rest; nobody leaves the kernel.
void record_failure(Rewriter& out, const Instruction& sidecar, const Instruction& check) {
  const auto write = [&](Op op, ir::TrapWord which, Id value) {
    return access_word(sidecar, op, word(out, static_cast<u32>(which)), {value});
  };
  out.emit(Op::if_, {out.emit(Op::bit_not, {check.slots[0]})});
  const Word taken = write(Op::atomic_exchange, ir::TrapWord::taken, out.constant(1));
  out.emit(Op::if_, {taken.apply(Op::eq, 0U).id});
  write(Op::atomic_store, ir::TrapWord::site, out.constant(check.immediate));
  write(Op::atomic_store, ir::TrapWord::value, check.slots[1]);
  write(Op::atomic_store, ir::TrapWord::invocation, invocation(out).id);
  out.emit(Op::end);
  out.emit(Op::end);
}

/// The count stops soon after the last record, so it cannot wrap.
void record_print(Rewriter& out, const Instruction& sidecar, const Instruction& print) {
  const Word count = word(out, ir::print_count_word);
  out.emit(Op::if_,
           {access_word(sidecar, Op::atomic_load, count).apply(Op::le, ir::max_print_records).id});
  const Word number = access_word(sidecar, Op::atomic_add, count, {out.constant(1)});
  out.emit(Op::if_, {number.apply(Op::lt, ir::max_print_records).id});
  Word at = number * ir::print_record_words + ir::first_print_word;
  for (const Id value : {out.constant(print.immediate), invocation(out).id, print.slots[0]}) {
    access_word(sidecar, Op::atomic_store, at, {value});
    at = at + 1U;
  }
  out.emit(Op::end);
  out.emit(Op::end);
}

}  // namespace

ir::Program lower_sidecar(const ir::Program& program) {
  if (!program.has_sidecar()) {
    return program;
  }
  Rewriter out(program);
  const Instruction sidecar{.unchecked = true, .memory = out.declare(ir::sidecar_of(program))};
  for (Id id = 0; id < program.code.size(); ++id) {
    const Instruction instruction = out.read(id);
    if (instruction.op == Op::check) {
      record_failure(out, sidecar, instruction);
    } else if (instruction.op == Op::print) {
      record_print(out, sidecar, instruction);
    } else {
      out.replace(id, out.append(instruction));
    }
  }
  return out.finish();
}

}  // namespace billow::passes
