#include "passes/passes.hpp"
#include "passes/rewriter.hpp"

namespace billow::passes {
namespace {

/// Marks backwards from the effects. A live instruction keeps its operands and the regions around
/// it; a live load of private memory keeps the stores to that field.
class Liveness {
 public:
  explicit Liveness(const ir::Program& program)
      : program_(program),
        live_(program.code.size()),
        needs_(program.code.size()),
        writers_(program.memories.size()) {
    std::vector<Id> open;
    for (Id id = 0; id < program.code.size(); ++id) {
      const Op op = program.code[id].op;
      if (op == Op::else_ || op == Op::end) {
        needs_[open.back()].push_back(id);
      } else if (!open.empty()) {
        needs_[id].push_back(open.back());
      }
      if (op == Op::end) {
        open.pop_back();
      } else if (ir::opens_region(op)) {
        open.push_back(id);
      }
      classify(id);
    }
    while (!pending_.empty()) {
      const Id id = pending_.back();
      pending_.pop_back();
      visit(id);
    }
  }

  bool is_live(Id id) const { return live_[id]; }

 private:
  bool is_private(const Instruction& instruction) const {
    return program_.memories[instruction.memory].space == ir::Space::private_;
  }

  /// An access that can trap is an effect, whatever becomes of its value.
  bool may_trap(const Instruction& instruction) const {
    return program_.options.bounds == Bounds::trap && ir::info(instruction.op).on_memory() &&
           !instruction.unchecked && ir::is_indexed(program_.memories[instruction.memory]);
  }

  void classify(Id id) {
    const Instruction& instruction = program_.code[id];
    const Op op = instruction.op;
    const bool writes = op == Op::declare || ir::info(op).effect == ir::Effect::writes;
    if (writes && is_private(instruction)) {
      writers_[instruction.memory].push_back(id);
    } else if (!ir::info(op).droppable() && op != Op::if_ && op != Op::for_ && op != Op::else_ &&
               op != Op::end) {
      mark(id);
    }
    if (may_trap(instruction)) {
      mark(id);
    }
  }

  void mark(Id id) {
    if (!live_[id]) {
      live_[id] = true;
      pending_.push_back(id);
    }
  }

  void visit(Id id) {
    const Instruction& instruction = program_.code[id];
    for (const Id operand : instruction.operands()) {
      mark(operand);
    }
    for (const Id needed : needs_[id]) {
      mark(needed);
    }
    if (!ir::info(instruction.op).on_memory()) {
      return;
    }
    std::erase_if(writers_[instruction.memory], [&](Id writer) {
      const Instruction& write = program_.code[writer];
      const bool seen = write.op != Op::store || instruction.op == Op::load_element ||
                        write.field == instruction.field;
      if (seen) {
        mark(writer);
      }
      return seen;
    });
  }

  const ir::Program& program_;
  std::vector<bool> live_;
  std::vector<std::vector<Id>> needs_;
  std::vector<std::vector<Id>> writers_;  ///< Of each private memory, while they are unmarked.
  std::vector<Id> pending_;
};

}  // namespace

ir::Program drop_dead(const ir::Program& program) {
  const Liveness liveness(program);
  Rewriter out(program);
  for (Id id = 0; id < program.code.size(); ++id) {
    if (liveness.is_live(id)) {
      out.replace(id, out.append(out.read(id)));
    }
  }
  return out.finish();
}

}  // namespace billow::passes
