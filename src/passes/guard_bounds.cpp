#include "passes/passes.hpp"
#include "passes/rewriter.hpp"
#include "passes/upper_bounds.hpp"

namespace billow::passes {
namespace {

class Guards {
 public:
  Guards(const ir::Program& program, Target target)
      : program_(program),
        target_(target),
        bounds_(upper_bounds(program)),
        out_(program),
        in_range_(program.code.size()) {}

  ir::Program run() {
    for (Id id = 0; id < program_.code.size(); ++id) {
      Instruction instruction = out_.read(id);
      const bool guarded = needs_guard(program_.code[id]);
      instruction.unchecked = ir::info(instruction.op).on_memory();
      if (guarded) {
        out_.replace(id, guard(id, instruction));
      } else if (instruction.op == Op::extract) {
        out_.replace(id, or_zero(in_range_[program_.code[id].slots[0]], out_.append(instruction)));
      } else {
        out_.replace(id, out_.append(instruction));
      }
    }
    return out_.finish();
  }

 private:
  bool needs_guard(const Instruction& access) const {
    if (!ir::info(access.op).on_memory() || access.unchecked) {
      return false;
    }
    const ir::MemoryInfo& memory = program_.memories[access.memory];
    return ir::is_indexed(memory) &&
           bounds_[access.slots[0]] >> index_shift(access) >= memory.count;
  }

  /// An access to a byte has the index of a word times four.
  static u32 index_shift(const Instruction& access) {
    return ir::bytes_moved(access.op) > 0 ? 2 : 0;
  }

  Id or_zero(std::optional<Id> in_range, Id value) {
    const Type type = out_.type_of(value);
    return in_range ? out_.emit(Op::select, {*in_range, value, out_.constant(0, type)}) : value;
  }

  Id guard(Id id, Instruction access) {
    const Id index =
        index_shift(access) == 0
            ? access.slots[0]
            : out_.emit(Op::shr, {access.slots[0], out_.constant(index_shift(access))});
    const Id size = out_.append({.op = Op::size, .memory = access.memory});
    const Id in_range = out_.emit(Op::lt, {index, size});
    if (program_.options.bounds == Bounds::trap) {
      out_.emit({.op = Op::check, .immediate = access.immediate}, {in_range, index});
    }
    if (target_ == Target::cuda && ir::info(access.op).effect != ir::Effect::writes) {
      access.slots[0] =
          or_zero(in_range, access.slots[0]);  // Every array has room for one element.
    }
    if (access.type == Type::element) {
      in_range_[id] = in_range;  // Each `extract` applies it.
      return out_.append(access);
    }
    if (ir::info(access.op).effect == ir::Effect::reads) {
      return or_zero(in_range, out_.append(access));
    }
    const bool returns = access.type != Type::none;
    const u32 previous = returns ? out_.declare({.element = {.fields = {{"", access.type}}}}) : 0;
    out_.emit(Op::if_, {in_range});
    const Id result = out_.append(access);
    if (returns) {
      out_.emit({.op = Op::store, .memory = previous}, {result});
    }
    out_.emit(Op::end);
    return returns ? out_.append({.op = Op::load, .memory = previous}) : result;
  }

  const ir::Program& program_;
  Target target_;
  std::vector<u64> bounds_;
  Rewriter out_;
  std::vector<std::optional<Id>> in_range_;
};

}  // namespace

ir::Program guard_bounds(const ir::Program& program, Target target) {
  return Guards(program, target).run();
}

}  // namespace billow::passes
