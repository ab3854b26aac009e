#include "backends/reference/plan.hpp"

#include <utility>

namespace billow::reference {
namespace {

using ir::Id;
using ir::Op;

void lay_out_memory(Plan& plan) {
  u64 bindings = 0;
  for (const ir::MemoryInfo& memory : plan.program->memories) {
    Layout& layout = plan.layouts.emplace_back();
    for (const ir::Field& field : memory.element.fields) {
      layout.field_offsets.push_back(layout.element_size);
      layout.element_size += ir::byte_size(field.type) + field.padding;
      layout.cell_size = std::min(layout.cell_size, ir::byte_size(field.type));
    }
    layout.size = u64{layout.element_size} * std::max(memory.count, 1U);
    if (ir::is_binding(memory.space)) {
      layout.base = bindings++;
    } else if (memory.space == ir::Space::private_) {
      layout.base = std::exchange(plan.private_size, plan.private_size + layout.size);
    }
  }
}

void plan_steps(Plan& plan) {
  const ir::Program& program = *plan.program;
  const std::vector<Id> ends = program.region_ends();
  auto registers = static_cast<u32>(program.code.size());
  std::vector<Id> loops;
  for (Id id = 0; id < program.code.size(); ++id) {
    const ir::Instruction& instruction = program.code[id];
    Step& step = plan.steps[id];
    step.info = &ir::info(instruction.op);
    step.generic = ir::generic_type(program, instruction);
    if (instruction.type == ir::Type::element) {
      step.fields_at = registers;
      registers += static_cast<u32>(plan.layouts[instruction.memory].field_offsets.size());
    }
    if (ir::bytes_moved(instruction.op) > 0) {
      plan.layouts[instruction.memory].is_taken_bytewise = true;
    }
    for (u64 before = 0; instruction.op == Op::parameter && before < instruction.immediate;
         ++before) {
      step.first_word += ir::word_count(program.parameters[before].type);
    }
    if (ir::opens_region(instruction.op) || instruction.op == Op::else_) {
      step.jump = ends[id];
      plan.steps[ends[id]].jump = id;
    }
    if (instruction.op == Op::loop || instruction.op == Op::for_) {
      loops.push_back(id);
    } else if (instruction.op == Op::break_ || instruction.op == Op::continue_) {
      step.jump = loops.back();
    } else if (!loops.empty() && ends[loops.back()] == id) {
      loops.pop_back();
    }
  }
  plan.is_used.resize(registers);
}

void find_uses(Plan& plan) {
  for (auto id = static_cast<Id>(plan.steps.size()); id-- > 0;) {
    const ir::Instruction& instruction = plan.program->code[id];
    const ir::OpInfo& op = *plan.steps[id].info;
    if (plan.is_used[id] || op.effect != ir::Effect::pure) {
      for (const Id operand : instruction.operands()) {
        plan.is_used[operand] = true;
      }
    }
    if (plan.is_used[id] && instruction.op == Op::extract) {
      plan.is_used[plan.steps[instruction.slots[0]].fields_at + instruction.field] = true;
    }
  }
}

}  // namespace

Plan::Plan(ir::Verified verified) : program(std::move(verified)), steps(program->code.size()) {
  lay_out_memory(*this);
  plan_steps(*this);
  find_uses(*this);
}

}  // namespace billow::reference
