#include <map>
#include <tuple>
#include <utility>

#include "passes/passes.hpp"
#include "passes/rewriter.hpp"

namespace billow::passes {
namespace {

class Merger {
 public:
  explicit Merger(const ir::Program& program)
      : program_(program), ends_(program.region_ends()), out_(program) {}

  ir::Program run() {
    for (Id id = 0; id < program_.code.size(); ++id) {
      const Instruction instruction = out_.read(id);
      follow_regions(id);
      out_.replace(id, on_variable(instruction) ? forward(instruction) : reuse(instruction));
    }
    return out_.finish();
  }

 private:
  using Key = std::tuple<Op, Type, std::array<Id, Instruction::max_operands>, u32, u32, u64, bool>;
  using Held = std::map<std::pair<u32, u32>, Id>;  ///< By variable and field.

  struct Region {
    Id start = 0;
    Held held_before;
    std::vector<Key> computed;
  };

  bool on_variable(const Instruction& instruction) const {
    if (!ir::info(instruction.op).on_memory()) {
      return false;
    }
    const ir::MemoryInfo& memory = program_.memories[instruction.memory];
    return memory.space == ir::Space::private_ && memory.count == 0 && !memory.element.vector;
  }

  Id forward(const Instruction& access) {
    const std::pair place{access.memory, access.field};
    if (access.op == Op::store) {
      held_[place] = access.slots[0];
      return out_.append(access);
    }
    const auto [held, is_new] = held_.try_emplace(place);
    return is_new ? held->second = out_.append(access) : held->second;
  }

  Id reuse(const Instruction& instruction) {
    const ir::OpInfo& op = ir::info(instruction.op);
    const bool repeatable = op.effect == ir::Effect::pure ||
                            (op.effect == ir::Effect::reads &&
                             ir::is_read_only(program_.memories[instruction.memory].space));
    if (!repeatable) {
      return out_.append(instruction);
    }
    const Key key{instruction.op,       instruction.type,  instruction.slots,
                  instruction.memory,   instruction.field, instruction.immediate,
                  instruction.unchecked};
    const auto [computed, is_new] = computed_.try_emplace(key);
    if (is_new) {
      computed->second = out_.append(instruction);
      open_.back().computed.push_back(key);
    }
    return computed->second;
  }

  void forget_stores(Id begin, Id end) {
    for (Id id = begin; id < end; ++id) {
      if (program_.code[id].op == Op::store) {
        held_.erase({program_.code[id].memory, program_.code[id].field});
      }
    }
  }

  void follow_regions(Id id) {
    const Op op = program_.code[id].op;
    if (op == Op::else_ || op == Op::end) {
      Region& region = open_.back();
      for (const Key& key : std::exchange(region.computed, {})) {
        computed_.erase(key);
      }
      held_ = region.held_before;
      if (op == Op::end) {
        forget_stores(region.start, id);
        open_.pop_back();
      }
    } else if (ir::opens_region(op)) {
      if (op != Op::if_) {
        forget_stores(id, ends_[id]);
      }
      open_.push_back({id, held_, {}});
    }
  }

  const ir::Program& program_;
  std::vector<Id> ends_;
  Rewriter out_;
  std::vector<Region> open_{1};
  std::map<Key, Id> computed_;
  Held held_;
};

}  // namespace

ir::Program merge_common(const ir::Program& program) {
  return Merger(program).run();
}

}  // namespace billow::passes
