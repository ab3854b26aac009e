#include "backends/reference/interpreter.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>
#include <random>

namespace billow::reference {
namespace {

using ir::Effect;
using ir::Id;
using ir::Instruction;
using ir::Op;

class Interpreter {
 public:
  Interpreter(const Plan& plan, const Launch& launch, const ReferenceOptions& options)
      : program_(*plan.program),
        steps_(plan.steps),
        launch_(launch),
        options_(options),
        memory_(plan, launch.bindings, options.subgroup_size),
        random_(options.seed) {
    for (u32 index = 0; index < program_.options.workgroup_size; ++index) {
      invocations_.push_back({index, 0, std::vector<u64>(plan.is_used.size()),
                              std::vector<std::byte>(plan.private_size)});
    }
  }

  void run() {
    for (const u32 group : in_some_order(launch_.groups)) {
      group_ = group;
      steps_taken_ = 0;
      memory_.begin_group(group);
      for (Invocation& invocation : invocations_) {
        invocation.at = 0;
      }
      // The verifier has shown that all stop at the same barrier, or all finish.
      for (run_to_barrier(); invocations_[0].at < program_.code.size(); run_to_barrier()) {
        pass_barrier(program_.code[invocations_[0].at].op);
      }
    }
  }

 private:
  std::vector<u32> in_some_order(u64 count) {
    std::vector<u32> order(count);
    std::iota(order.begin(), order.end(), 0);
    if (options_.seed != 0) {
      std::ranges::shuffle(order, random_);
    }
    return order;
  }

  bool is_at(const Invocation& self, Effect effect) const {
    return self.at < steps_.size() ? steps_[self.at].info->effect == effect
                                   : effect == Effect::syncs;
  }

  void run_to_barrier() {
    while (!std::ranges::all_of(
        invocations_, [&](const Invocation& self) { return is_at(self, Effect::syncs); })) {
      for (const u32 index : in_some_order(invocations_.size())) {
        run_alone(invocations_[index]);
      }
      for (std::span<Invocation> rest = invocations_; !rest.empty();) {
        const std::span<Invocation> lanes =
            rest.first(std::min<std::size_t>(options_.subgroup_size, rest.size()));
        rest = rest.subspan(lanes.size());
        if (std::ranges::all_of(
                lanes, [&](const Invocation& self) { return is_at(self, Effect::collective); })) {
          exchange(lanes);
        }
      }
    }
  }

  void pass_barrier(Op op) {
    memory_.pass_barrier(op == Op::storage_barrier);
    for (Invocation& invocation : invocations_) {
      if (op == Op::uniform_load) {
        memory_.access(invocation);
      }
      ++invocation.at;
    }
    memory_.pass_barrier(false);
  }

  void exchange(std::span<Invocation> lanes) {
    const Instruction& instruction = program_.code[lanes[0].at];
    if (instruction.op == Op::subgroup_barrier) {
      memory_.pass_subgroup_barrier(lanes[0]);
    } else if (instruction.operand_count == 2) {
      shuffle(lanes, instruction);
    } else {
      combine(lanes, instruction);
    }
    for (Invocation& lane : lanes) {
      ++lane.at;
    }
  }

  void shuffle(std::span<Invocation> lanes, const Instruction& instruction) const {
    const Op op = instruction.op;
    for (u64 lane = 0; lane < lanes.size(); ++lane) {
      Invocation& self = lanes[lane];
      const u64 which = self.registers[instruction.slots[1]];
      const u64 source = op == Op::subgroup_shuffle_up     ? lane - which
                         : op == Op::subgroup_shuffle_down ? lane + which
                         : op == Op::subgroup_shuffle_xor  ? lane ^ which
                                                           : which;
      if (source >= lanes.size() && op == Op::subgroup_shuffle) {
        ir::reject(program_, instruction,
                   fmt::format("{} shuffles from lane {}, which does not exist",
                               memory_.name_of(self), source),
                   "keep the lane below the subgroup's size");
      }
      self.registers[self.at] =
          lanes[source < lanes.size() ? source : lane].registers[instruction.slots[0]];
    }
  }

  void combine(std::span<Invocation> lanes, const Instruction& instruction) const {
    const Id at = lanes[0].at;
    const auto value = [&](u64 lane) { return lanes[lane].registers[instruction.slots[0]]; };
    u64 so_far = instruction.op == Op::subgroup_ballot ? 0 : value(0);
    for (u32 lane = 0; lane < lanes.size(); ++lane) {
      if (instruction.op == Op::subgroup_ballot) {
        so_far |= lane / 32 == instruction.field ? value(lane) << (lane % 32) : 0;
      } else if (const std::array pair{so_far, value(lane)}; lane > 0) {
        so_far = steps_[at].info->evaluate({instruction.type, instruction.type, pair.data()});
      }
      lanes[lane].registers[at] = so_far;
    }
    for (Invocation& lane : lanes) {
      lane.registers[at] = instruction.op == Op::subgroup_scan ? lane.registers[at] : so_far;
    }
  }

  void run_alone(Invocation& self) {
    for (; self.at < program_.code.size(); ++steps_taken_) {
      const Instruction& instruction = program_.code[self.at];
      const ir::OpInfo& op = *steps_[self.at].info;
      switch (op.effect) {
        case Effect::pure:
          self.registers[self.at] = compute(self, instruction);
          ++self.at;
          break;
        case Effect::reads:
        case Effect::writes:
          memory_.access(self);
          ++self.at;
          if (options_.seed != 0 && op.is_atomic() && random_() % 2 == 0) {
            return;
          }
          break;
        case Effect::controls:
          self.at = control(self, instruction);
          break;
        case Effect::collective:
        case Effect::syncs:
          return;
      }
    }
  }

  u64 parameter(u32 first_word, ir::Type type) const {
    const u64 high = ir::word_count(type) == 2 ? launch_.parameters[first_word + 1] : 0;
    return (high << 32) | launch_.parameters[first_word];
  }

  u64 compute(const Invocation& self, const Instruction& instruction) const {
    const Step& step = steps_[self.at];
    // clang-format off
    switch (instruction.op) {
      case Op::constant:       return instruction.immediate;
      case Op::parameter:      return parameter(step.first_word, instruction.type);
      case Op::local_index:    return self.index;
      case Op::group_index:    return group_;
      case Op::group_count:    return launch_.groups;
      case Op::subgroup_size:  return options_.subgroup_size;
      case Op::subgroup_index: return self.index / options_.subgroup_size;
      case Op::subgroup_lane:  return self.index % options_.subgroup_size;
      case Op::size:           return memory_.size(instruction.memory);
      case Op::extract:        return self.registers[steps_[instruction.slots[0]].fields_at + instruction.field];
      default:                 break;
    }
    // clang-format on
    std::array<u64, Instruction::max_operands> bits{};
    std::ranges::transform(instruction.operands(), bits.begin(),
                           [&](Id id) { return self.registers[id]; });
    return step.info->evaluate({step.generic, instruction.type, bits.data()});
  }

  /// Returns the next instruction.
  Id control(Invocation& self, const Instruction& instruction) const {
    const auto operand = [&](std::size_t which) {
      return self.registers[instruction.slots.at(which)];
    };
    const Id jump = steps_[self.at].jump;
    switch (instruction.op) {
      case Op::declare:
        memory_.declare(self, instruction.memory);
        return self.at + 1;
      case Op::check:
        if (operand(0) == 0) {
          memory_.trap(self, operand(1));
        }
        return self.at + 1;
      case Op::print:
        memory_.print(self, operand(0));
        return self.at + 1;
      case Op::if_:
        return (operand(0) != 0 ? self.at : jump) + 1;
      case Op::for_:
        self.registers[self.at] = operand(0);
        return (operand(0) < operand(1) ? self.at : jump) + 1;
      case Op::else_:
        return jump + 1;
      case Op::break_:
        return steps_[jump].jump + 1;
      case Op::return_:
        return static_cast<Id>(program_.code.size());
      case Op::continue_:
      case Op::end:
        return (repeats(self, jump) ? jump : steps_[jump].jump) + 1;
      default:
        return self.at + 1;
    }
  }

  /// At the end of the region that begins at `start`.
  bool repeats(Invocation& self, Id start) const {
    const Instruction& region = program_.code[start];
    if (region.op != Op::for_ && region.op != Op::loop) {
      return false;
    }
    if (steps_taken_ > options_.max_steps) {
      ir::reject(program_, region,
                 fmt::format("{} is still in this loop after its workgroup's budget of {} steps",
                             memory_.name_of(self), options_.max_steps),
                 "make the loop end, or raise `ReferenceOptions::max_steps`");
    }
    if (region.op == Op::loop) {
      return true;
    }
    self.registers[start] =
        static_cast<u32>(self.registers[start] + self.registers[region.slots[2]]);
    return self.registers[start] < self.registers[region.slots[1]];
  }

  const ir::Program& program_;
  const std::vector<Step>& steps_;
  const Launch& launch_;
  const ReferenceOptions& options_;
  Memory memory_;
  std::mt19937_64 random_;
  std::vector<Invocation> invocations_;
  u32 group_ = 0;
  u64 steps_taken_ = 0;
};

}  // namespace

void interpret(const Plan& plan, const Launch& launch, const ReferenceOptions& options) {
  if (launch.groups > 0) {
    Interpreter(plan, launch, options).run();
  }
}

}  // namespace billow::reference
