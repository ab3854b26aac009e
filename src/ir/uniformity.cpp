/// Finds which invocations agree on each value and reach each instruction together. Facts only get
/// worse from sweep to sweep, so the sweeps end. A variable has one fact a field for the whole
/// kernel, which is stricter than WGSL's analysis: what passes here passes there.

#include <fmt/format.h>

#include <algorithm>
#include <ranges>
#include <utility>

#include "ir/fail.hpp"
#include "ir/op_table.hpp"
#include "ir/verify.hpp"

namespace billow::ir {
namespace {

class Analysis {
 public:
  explicit Analysis(const Program& program)
      : program_(program), values_(program.code.size()), exits_(program.code.size()) {
    for (const MemoryInfo& memory : program.memories) {
      variables_.emplace_back(memory.element.fields.size());
    }
  }

  void run() {
    while (std::exchange(changed_, false)) {
      sweep();
    }
  }

 private:
  struct Region {
    Id start;
    Uniformity flow;
  };

  void worsen(Uniformity& fact, Uniformity to) {
    changed_ = changed_ || to > fact;
    fact = std::max(fact, to);
  }

  void sweep() {
    open_ = {{0, Uniformity::workgroup}};
    returned_ = Uniformity::workgroup;
    for (Id id = 0; id < program_.code.size(); ++id) {
      const Instruction& instruction = program_.code[id];
      Uniformity operands = Uniformity::workgroup;
      for (const Id operand : instruction.operands()) {
        operands = std::max(operands, values_[operand]);
      }
      worsen(values_[id], result(instruction, operands));
      check_reached_together(instruction, operands);
      follow(id, operands);
    }
  }

  std::span<Uniformity> fields(const Instruction& access) {
    const std::span<Uniformity> all = variables_[access.memory];
    const bool whole = access.op == Op::load_element || access.op == Op::store_element;
    return whole ? all : all.subspan(access.field, 1);
  }

  Uniformity result(const Instruction& instruction, Uniformity operands) {
    switch (instruction.op) {
      case Op::local_index:
      case Op::subgroup_lane:
      case Op::subgroup_scan:
        return Uniformity::none;
      case Op::subgroup_index:
      case Op::subgroup_ballot:
      case Op::subgroup_sum:
      case Op::subgroup_min:
      case Op::subgroup_max:
      case Op::subgroup_any:
      case Op::subgroup_all:
      case Op::subgroup_or:
        return Uniformity::subgroup;
      case Op::subgroup_shuffle:
        return std::max(Uniformity::subgroup,
                        std::min(values_[instruction.slots[0]], values_[instruction.slots[1]]));
      case Op::subgroup_shuffle_up:
      case Op::subgroup_shuffle_down:
      case Op::subgroup_shuffle_xor:
        return std::max(Uniformity::subgroup, values_[instruction.slots[0]]);
      case Op::uniform_load:
        return Uniformity::workgroup;
      default:
        break;
    }
    if (!info(instruction.op).on_memory()) {
      return operands;
    }
    switch (program_.memories[instruction.memory].space) {
      case Space::in:
      case Space::uniform:
        return operands;
      case Space::private_:
        return std::max(operands, std::ranges::max(fields(instruction)));
      default:
        return Uniformity::none;
    }
  }

  /// Where the flow became as bad as this.
  std::string cause(Uniformity flow) const {
    if (returned_ >= flow) {
      return "some invocations may have returned";
    }
    const auto region =
        std::ranges::find_if(open_, [&](const Region& open) { return open.flow >= flow; });
    const Instruction& start = program_.code[region->start];
    return fmt::format("its invocations may disagree on the `{}` at {}", info(start.op).name,
                       short_location(start.where));
  }

  void check_reached_together(const Instruction& instruction, Uniformity operands) const {
    const OpInfo& op = info(instruction.op);
    const Uniformity flow = open_.back().flow;
    if (op.effect == Effect::syncs && flow != Uniformity::workgroup) {
      reject(program_, instruction,
             fmt::format("`{}` may be reached by only part of the workgroup: {}", op.name,
                         cause(Uniformity::subgroup)),
             "move it out of the condition, or branch on `workgroup_any` or `uniform_load`");
    }
    if (op.effect == Effect::syncs && operands != Uniformity::workgroup) {
      reject(program_, instruction, "the index of `uniform_load` may differ within the workgroup",
             "use an index that all invocations share");
    }
    if (op.effect == Effect::collective && flow == Uniformity::none) {
      reject(program_, instruction,
             fmt::format("`{}` may be reached by only part of a subgroup: {}", op.name,
                         cause(Uniformity::none)),
             "move it out of the condition, and `select` a neutral operand");
    }
  }

  bool is_loop(const Region& region) const {
    const Op op = program_.code[region.start].op;
    return &region != open_.data() && (op == Op::loop || op == Op::for_);
  }

  /// Invocations that leave early are missing from the later trips of each loop that they leave,
  /// and after a `return_` from the rest of the kernel.
  void leave(bool whole_kernel) {
    const Uniformity flow = open_.back().flow;
    for (const Region& region : std::views::reverse(open_)) {
      if (is_loop(region)) {
        worsen(exits_[region.start], flow);
        if (!whole_kernel) {
          return;
        }
      }
    }
    returned_ = std::max(returned_, flow);
  }

  void follow(Id id, Uniformity operands) {
    const Instruction& instruction = program_.code[id];
    const Uniformity flow = open_.back().flow;
    if (opens_region(instruction.op)) {
      open_.push_back({id, std::max({flow, operands, exits_[id]})});
    } else if (instruction.op == Op::end) {
      open_.pop_back();
      open_.back().flow = std::max(open_.back().flow, returned_);
    } else if (instruction.op == Op::break_ || instruction.op == Op::continue_ ||
               instruction.op == Op::return_) {
      leave(instruction.op == Op::return_);
    } else if (info(instruction.op).effect == Effect::writes) {
      for (Uniformity& field : fields(instruction)) {
        worsen(field, std::max(flow, operands));
      }
    }
  }

  const Program& program_;
  std::vector<Uniformity> values_;
  std::vector<Uniformity> exits_;  ///< For each loop: who leaves it together.
  std::vector<std::vector<Uniformity>> variables_;
  std::vector<Region> open_;
  Uniformity returned_ = Uniformity::workgroup;  ///< Who has returned together, so far.
  bool changed_ = true;
};

}  // namespace

void verify_uniformity(const Program& program) {
  Analysis(program).run();
}

}  // namespace billow::ir
