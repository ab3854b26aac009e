#include "backends/reference/interpreter.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>
#include <utility>

#include "ir/op_table.hpp"

namespace billow::reference {
namespace {

using ir::Id;
using ir::Instruction;
using ir::Op;

/// What can be worked out about an instruction before any run.
struct Step {
  const ir::OpInfo* info = nullptr;
  ir::Type generic = ir::Type::none;
  Id jump = 0;        ///< The `else_` or `end` of a region; for an `end` or an exit, its start.
  u32 fields_at = 0;  ///< For a loaded element, the register of its first field.
};

struct Layout {
  u32 element_bytes = 0;
  std::vector<u32> field_offsets;
  u64 base = 0;  ///< In workgroup or private memory.
};

struct Invocation {
  u32 index = 0;
  Id at = 0;
  std::vector<u64> registers;
  std::vector<std::byte> memory;
};

class Interpreter {
 public:
  Interpreter(const ir::Program& program, const Launch& launch)
      : program_(program),
        launch_(launch),
        steps_(program.code.size()),
        invocations_(program.options.workgroup_size) {
    const u64 private_bytes = lay_out_memory();
    const u32 registers = plan_steps();
    for (u32 index = 0; index < invocations_.size(); ++index) {
      invocations_[index] = {index, 0, std::vector<u64>(registers),
                             std::vector<std::byte>(private_bytes)};
    }
  }

  void run_group(u32 group) {
    group_ = group;
    std::ranges::fill(shared_, poison);
    for (Invocation& invocation : invocations_) {
      invocation.at = 0;
    }
    // The verifier has shown that all stop at the same barrier, or all finish.
    while (true) {
      for (std::size_t first = 0; first < invocations_.size(); first += subgroup_size) {
        run_subgroup(
            std::span(invocations_)
                .subspan(first, std::min<std::size_t>(subgroup_size, invocations_.size() - first)));
      }
      if (invocations_[0].at == program_.code.size()) {
        return;
      }
      for (Invocation& invocation : invocations_) {
        if (program_.code[invocation.at].op == Op::uniform_load) {
          access(invocation, program_.code[invocation.at]);
        }
        ++invocation.at;
      }
    }
  }

 private:
  u64 lay_out_memory() {
    u64 private_bytes = 0;
    u64 bindings = 0;
    for (const ir::MemoryInfo& memory : program_.memories) {
      Layout& layout = layouts_.emplace_back();
      for (const ir::Field& field : memory.element.fields) {
        layout.field_offsets.push_back(layout.element_bytes);
        layout.element_bytes += ir::byte_size(field.type);
      }
      const u64 bytes = u64{layout.element_bytes} * std::max(memory.count, 1U);
      if (ir::is_binding(memory.space)) {
        layout.base = bindings++;
      } else if (memory.space == ir::Space::workgroup) {
        layout.base = shared_.size();
        shared_.resize(layout.base + bytes);
      } else {
        layout.base = std::exchange(private_bytes, private_bytes + bytes);
      }
    }
    return private_bytes;
  }

  u32 plan_steps() {
    const std::vector<Id> ends = program_.region_ends();
    auto registers = static_cast<u32>(program_.code.size());
    std::vector<Id> loops;
    for (Id id = 0; id < program_.code.size(); ++id) {
      const Instruction& instruction = program_.code[id];
      Step& step = steps_[id];
      step.info = &ir::info(instruction.op);
      step.generic = ir::generic_type(program_, instruction);
      if (instruction.type == ir::Type::element) {
        step.fields_at = registers;
        registers += static_cast<u32>(layouts_[instruction.memory].field_offsets.size());
      }
      if (ir::opens_region(instruction.op) || instruction.op == Op::else_) {
        step.jump = ends[id];
        steps_[ends[id]].jump = id;
      }
      if (instruction.op == Op::loop || instruction.op == Op::for_) {
        loops.push_back(id);
      } else if (instruction.op == Op::break_ || instruction.op == Op::continue_) {
        step.jump = loops.back();
      } else if (!loops.empty() && ends[loops.back()] == id) {
        loops.pop_back();
      }
    }
    return registers;
  }

  void run_subgroup(std::span<Invocation> lanes) {
    while (true) {
      for (Invocation& lane : lanes) {
        run_alone(lane);
      }
      const Id at = lanes[0].at;
      if (at == program_.code.size() || steps_[at].info->effect != ir::Effect::collective) {
        return;
      }
      for (Invocation& lane : lanes) {
        lane.registers[at] = exchange(lanes, lane, program_.code[at]);
      }
      for (Invocation& lane : lanes) {
        ++lane.at;
      }
    }
  }

  u64 exchange(std::span<const Invocation> lanes, const Invocation& self,
               const Instruction& instruction) const {
    const auto value = [&](u64 lane) { return lanes[lane].registers[instruction.slots[0]]; };
    if (instruction.op == Op::subgroup_shuffle) {
      const u64 source = self.registers[instruction.slots[1]];
      if (source >= lanes.size()) {
        ir::reject(program_, instruction,
                   fmt::format("invocation {} shuffles from lane {}, which does not exist",
                               global_index(self), source),
                   "keep the lane below the subgroup's size");
      }
      return value(source);
    }
    u64 result = value(0);
    const Step& step = steps_[self.at];
    const std::size_t end =
        instruction.op == Op::subgroup_scan ? (self.index % subgroup_size) + 1 : lanes.size();
    for (std::size_t lane = 1; lane < end; ++lane) {
      const std::array pair{result, value(lane)};
      result = instruction.op == Op::subgroup_ballot
                   ? result | (pair[1] << lane)
                   : step.info->evaluate({step.generic, step.generic, pair.data()});
    }
    return instruction.field == 0 ? result : 0;
  }

  void run_alone(Invocation& self) {
    while (self.at < program_.code.size()) {
      const Instruction& instruction = program_.code[self.at];
      const Step& step = steps_[self.at];
      switch (step.info->effect) {
        case ir::Effect::pure:
          self.registers[self.at] = compute(self, instruction);
          break;
        case ir::Effect::reads:
        case ir::Effect::writes:
          access(self, instruction);
          break;
        case ir::Effect::controls:
          self.at = control(self, instruction);
          continue;
        case ir::Effect::collective:
        case ir::Effect::syncs:
          return;
      }
      ++self.at;
    }
  }

  u32 global_index(const Invocation& self) const {
    return (group_ * program_.options.workgroup_size) + self.index;
  }

  u64 compute(Invocation& self, const Instruction& instruction) {
    const Step& step = steps_[self.at];
    // clang-format off
    switch (instruction.op) {
      case Op::constant:       return instruction.immediate;
      case Op::parameter:      return launch_.parameters[instruction.immediate];
      case Op::local_index:    return self.index;
      case Op::group_index:    return group_;
      case Op::group_count:    return launch_.groups;
      case Op::subgroup_size:  return subgroup_size;
      case Op::subgroup_index: return self.index / subgroup_size;
      case Op::subgroup_lane:  return self.index % subgroup_size;
      case Op::size:           return memory(self, instruction.memory).size() / layouts_[instruction.memory].element_bytes;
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
  Id control(Invocation& self, const Instruction& instruction) {
    const auto operand = [&](const Instruction& of, std::size_t which) {
      return self.registers[of.slots.at(which)];
    };
    const Id jump = steps_[self.at].jump;
    switch (instruction.op) {
      case Op::declare:
        if (program_.memories[instruction.memory].space == ir::Space::private_) {
          std::ranges::fill(memory(self, instruction.memory), std::byte{0});
        }
        return self.at + 1;
      case Op::check:
        if (operand(instruction, 0) == 0) {
          trap(self, instruction, operand(instruction, 1));
        }
        return self.at + 1;
      case Op::if_:
        return (operand(instruction, 0) != 0 ? self.at : jump) + 1;
      case Op::for_:
        self.registers[self.at] = operand(instruction, 0);
        return (operand(instruction, 0) < operand(instruction, 1) ? self.at : jump) + 1;
      case Op::else_:
        return jump + 1;
      case Op::break_:
        return steps_[jump].jump + 1;
      case Op::return_:
        return static_cast<Id>(program_.code.size());
      case Op::continue_:
      case Op::end: {
        const Instruction& start = program_.code[jump];
        bool repeats = start.op == Op::loop;
        if (start.op == Op::for_) {
          self.registers[jump] = static_cast<u32>(self.registers[jump] + operand(start, 2));
          repeats = self.registers[jump] < operand(start, 1);
        }
        return (repeats ? jump : steps_[jump].jump) + 1;
      }
      default:
        return self.at + 1;
    }
  }

  void trap(const Invocation& self, const Instruction& instruction, u64 value) const {
    const std::span<std::byte> sidecar = launch_.bindings.back();
    const std::array<u32, static_cast<std::size_t>(ir::TrapWord::count)> words{
        1, static_cast<u32>(instruction.immediate), static_cast<u32>(value), global_index(self)};
    if (sidecar[0] == std::byte{0}) {
      std::memcpy(sidecar.data(), words.data(), sizeof words);
    }
  }

  std::span<std::byte> memory(Invocation& self, u32 number) {
    const ir::MemoryInfo& info = program_.memories[number];
    const Layout& layout = layouts_[number];
    if (ir::is_binding(info.space)) {
      return launch_.bindings[layout.base];
    }
    return std::span(info.space == ir::Space::workgroup ? shared_ : self.memory)
        .subspan(layout.base, u64{layout.element_bytes} * std::max(info.count, 1U));
  }

  /// The element that an access names, or null if it is out of range.
  std::byte* locate(Invocation& self, const Instruction& instruction) {
    const ir::MemoryInfo& info = program_.memories[instruction.memory];
    const std::span<std::byte> bytes = memory(self, instruction.memory);
    const u64 stride = layouts_[instruction.memory].element_bytes;
    const u64 index = ir::is_indexed(info) ? self.registers[instruction.slots[0]] : 0;
    if (index * stride < bytes.size()) {
      return &bytes[index * stride];
    }
    if (instruction.unchecked) {
      ir::reject(
          program_, instruction,
          fmt::format("invocation {} makes an unchecked access to `{}` at {}, of {} elements",
                      global_index(self), info.name, index, bytes.size() / stride),
          "correct the index, or use `[]`, which guards it");
    }
    if (program_.options.bounds == Bounds::trap) {
      trap(self, instruction, index);
    }
    return nullptr;
  }

  void access(Invocation& self, const Instruction& instruction) {
    const Step& step = steps_[self.at];
    const std::vector<ir::Field>& fields = program_.memories[instruction.memory].element.fields;
    const std::vector<u32>& offsets = layouts_[instruction.memory].field_offsets;
    std::byte* const element = locate(self, instruction);
    const auto load = [&](u32 field) {
      u64 bits = 0;
      if (element != nullptr) {
        std::memcpy(&bits, element + offsets[field], ir::byte_size(fields[field].type));
      }
      return fields[field].type == ir::Type::boolean ? bits & 1 : bits;
    };
    const auto store = [&](u32 field, u64 bits) {
      if (element != nullptr) {
        std::memcpy(element + offsets[field], &bits, ir::byte_size(fields[field].type));
      }
    };
    const std::span<const Id> values = ir::value_operands(program_, instruction);
    if (instruction.type == ir::Type::element) {
      for (u32 field = 0; field < fields.size(); ++field) {
        self.registers[step.fields_at + field] = load(field);
      }
    } else if (instruction.op == Op::store_element) {
      for (u32 field = 0; field < fields.size(); ++field) {
        store(field, self.registers[values[field]]);
      }
    } else {
      std::array<u64, 3> bits{load(instruction.field)};
      self.registers[self.at] = bits[0];
      if (!values.empty()) {
        std::ranges::transform(values, bits.begin() + 1, [&](Id id) { return self.registers[id]; });
        store(instruction.field, step.info->evaluate({step.generic, step.generic, bits.data()}));
      }
    }
  }

  const ir::Program& program_;
  const Launch& launch_;
  std::vector<Step> steps_;
  std::vector<Layout> layouts_;
  std::vector<std::byte> shared_;
  std::vector<Invocation> invocations_;
  u32 group_ = 0;
};

}  // namespace

void interpret(const ir::Verified& program, const Launch& launch) {
  if (launch.groups == 0) {
    return;
  }
  Interpreter interpreter(*program, launch);
  for (u32 group = 0; group < launch.groups; ++group) {
    interpreter.run_group(group);
  }
}

}  // namespace billow::reference
