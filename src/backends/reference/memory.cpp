#include "backends/reference/memory.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>

#include "ir/fail.hpp"
#include "ir/sidecar.hpp"

namespace billow::reference {
namespace {

using ir::Instruction;
using ir::Op;
using ir::Space;

std::string describe(const Access& access, const Instruction& instruction) {
  const ir::OpInfo& op = ir::info(instruction.op);
  return fmt::format("{}{} by invocation {} of workgroup {} at {}",
                     op.is_atomic() ? "an atomic " : "a ",
                     op.effect == ir::Effect::writes ? "write" : "read", access.invocation,
                     access.group, short_location(instruction.where));
}

/// Whether an atomic `and` or `or` sets this byte, whatever it held. With these two, neighbours can
/// each write their own bytes of a word that starts undefined.
bool sets_byte(Op op, u64 operand, u32 byte) {
  return ((operand >> (8 * byte)) & 0xFF) == (op == Op::atomic_and ? 0 : 0xFF);
}

/// Whether it leaves this byte as it was.
bool keeps_byte(Op op, u64 operand, u32 byte) {
  return sets_byte(op, ~operand, byte);
}

}  // namespace

Memory::Memory(const Plan& plan, std::vector<View> bindings, u32 subgroup_size)
    : plan_(plan),
      program_(*plan.program),
      bindings_(std::move(bindings)),
      shared_(plan.layouts.size()),
      races_(plan.layouts.size()),
      subgroup_size_(subgroup_size),
      subgroup_barriers_((program_.options.workgroup_size / subgroup_size) + 1) {}

void Memory::begin_group(u32 group) {
  group_ = group;
  for (u32 memory = 0; memory < shared_.size(); ++memory) {
    if (program_.memories[memory].space == Space::workgroup) {
      shared_[memory].values.resize(plan_.layouts[memory].size);
      shared_[memory].undefined.assign(plan_.layouts[memory].size, 1);
    }
  }
  pass_barrier(false);
}

void Memory::pass_barrier(bool covers_buffers) {
  ++barriers_;
  storage_barriers_ += covers_buffers ? 1 : 0;
}

void Memory::pass_subgroup_barrier(const Invocation& first_lane) {
  ++subgroup_barriers_[first_lane.index / subgroup_size_];
}

u64 Memory::size(u32 memory) const {
  const Layout& layout = plan_.layouts[memory];
  return (ir::is_binding(program_.memories[memory].space) ? bindings_[layout.base].values.size()
                                                          : layout.size) /
         layout.element_size;
}

void Memory::declare(Invocation& self, u32 memory) const {
  if (program_.memories[memory].space == Space::private_) {
    std::memset(&self.variables[plan_.layouts[memory].base], 0, plan_.layouts[memory].size);
  }
}

u32 Memory::global_index(const Invocation& self) const {
  return (group_ * program_.options.workgroup_size) + self.index;
}

u32 Memory::sidecar_word(u32 at) const {
  u32 word = 0;
  std::memcpy(&word, &bindings_.back().values[sizeof(u32) * at], sizeof word);
  return word;
}

void Memory::write_sidecar(u32 at, std::initializer_list<u32> words) const {
  std::ranges::copy(std::as_bytes(std::span(words)), &bindings_.back().values[sizeof(u32) * at]);
}

void Memory::trap(const Invocation& self, u64 value) const {
  if (sidecar_word(0) == 0) {
    write_sidecar(0, {1, static_cast<u32>(program_.code[self.at].immediate),
                      static_cast<u32>(value), global_index(self)});
  }
}

void Memory::print(const Invocation& self, u64 word) const {
  const u32 count = std::min(sidecar_word(ir::print_count_word), ir::max_print_records);
  write_sidecar(ir::print_count_word, {count + 1});
  if (count < ir::max_print_records) {
    write_sidecar(ir::first_print_word + (count * ir::print_record_words),
                  {static_cast<u32>(program_.code[self.at].immediate), global_index(self),
                   static_cast<u32>(word)});
  }
}

std::string Memory::name_of(const Invocation& self) const {
  return fmt::format("invocation {} of workgroup {}", self.index, group_);
}

std::string Memory::place_of(const Invocation& self, u64 index, u32 field) const {
  const ir::MemoryInfo& memory = program_.memories[program_.code[self.at].memory];
  const std::string& member = memory.element.fields[field].name;
  return fmt::format("`{}{}{}{}`", memory.name,
                     ir::is_indexed(memory) ? fmt::format("[{}]", index) : "",
                     member.empty() ? "" : ".", member);
}

View Memory::view_of(Invocation& self, u32 memory) {
  const Layout& layout = plan_.layouts[memory];
  switch (program_.memories[memory].space) {
    case Space::private_:
      return {std::span(self.variables).subspan(layout.base, layout.size), {}};
    case Space::workgroup:
      return {shared_[memory].values, shared_[memory].undefined};
    default:
      return bindings_[layout.base];
  }
}

bool Memory::is_in_range(const Invocation& self, u64 index, const View& view) const {
  const Instruction& instruction = program_.code[self.at];
  if (index * plan_.layouts[instruction.memory].element_size < view.values.size()) {
    return true;
  }
  if (instruction.unchecked) {
    ir::reject(program_, instruction,
               fmt::format("{} makes an unchecked access to {}, of {} elements", name_of(self),
                           place_of(self, index, instruction.field), size(instruction.memory)),
               "correct the index, or use `[]`, which guards it");
  }
  if (program_.options.bounds == Bounds::trap) {
    trap(self, index);
  }
  return false;
}

void Memory::check_race(const Invocation& self, u64 offset, u32 field) {
  const Instruction& instruction = program_.code[self.at];
  const ir::OpInfo& op = *plan_.steps[self.at].info;
  const Layout& layout = plan_.layouts[instruction.memory];
  const Space space = program_.memories[instruction.memory].space;
  if (ir::is_read_only(space) || space == Space::private_) {
    return;
  }
  // Each workgroup has its own memory, so there all count as one, with a barrier between them.
  const bool is_shared = space == Space::workgroup;
  const u32 subgroup = self.index / subgroup_size_;
  Access access{self.at,
                is_shared ? 0 : group_,
                static_cast<u16>(self.index),
                static_cast<u16>(subgroup),
                is_shared ? barriers_ : storage_barriers_,
                subgroup_barriers_[subgroup]};
  std::optional<Access> earlier =
      races_[instruction.memory].add(layout.is_taken_bytewise ? offset : offset / layout.cell_size,
                                     access, op.effect == ir::Effect::writes, op.is_atomic());
  if (earlier) {
    const bool is_one_group = earlier->group == access.group;
    earlier->group = is_one_group ? group_ : earlier->group;
    access.group = group_;
    ir::reject(program_, instruction,
               fmt::format("a data race on {}, between {} and {}",
                           place_of(self, offset / layout.element_size, field),
                           describe(*earlier, program_.code[earlier->site]),
                           describe(access, instruction)),
               is_one_group ? fmt::format("put a `{}barrier` between them, or make both atomic",
                                          is_shared ? "" : "storage_")
                            : "make both atomic, or do one in a later kernel");
  }
}

void Memory::check_defined(const Invocation& self, const View& view, u64 offset, u64 size,
                           u32 field) const {
  if (!view.undefined.empty() && std::memchr(&view.undefined[offset], 0, size) == nullptr) {
    const Instruction& instruction = program_.code[self.at];
    const u64 index = offset / plan_.layouts[instruction.memory].element_size;
    ir::reject(
        program_, instruction,
        fmt::format("{} reads {}, which is undefined", name_of(self), place_of(self, index, field)),
        "write it first: workgroup memory and `Contents::undefined` do not start at zero");
  }
}

/// Returns what the field held.
u64 Memory::access_field(const Invocation& self, const View& view, u64 index, u32 field,
                         bool is_used, std::span<const ir::Id> operands) {
  const Instruction& instruction = program_.code[self.at];
  const Step& step = plan_.steps[self.at];
  const Layout& layout = plan_.layouts[instruction.memory];
  const Op op = instruction.op;
  const u64 offset = (index * layout.element_size) + layout.field_offsets[field];
  const u32 size = ir::byte_size(program_.memories[instruction.memory].element.fields[field].type);
  const bool merges = op == Op::atomic_and || op == Op::atomic_or;
  const bool overwrites = instruction.type == ir::Type::none || op == Op::atomic_exchange;
  const bool reads = is_used || !(operands.empty() || overwrites || merges);

  std::array<u64, 3> bits{};
  std::memcpy(bits.data(), &view.values[offset], size);
  for (std::size_t at = 0; at < operands.size(); ++at) {
    bits.at(at + 1) = self.registers[operands[at]];
  }
  for (u32 byte = 0; byte < (layout.is_taken_bytewise ? size : 1); ++byte) {
    const bool is_spared = layout.is_taken_bytewise && merges && keeps_byte(op, bits[1], byte);
    if (reads || (!operands.empty() && !is_spared)) {
      check_race(self, offset + byte, field);
    }
  }
  if (reads) {
    check_defined(self, view, offset, size, field);
  }
  if (!operands.empty()) {
    const u64 stored =
        overwrites ? bits[1] : step.info->evaluate({step.generic, step.generic, bits.data()});
    std::memcpy(&view.values[offset], &stored, size);
    for (u32 byte = 0; byte < size && !view.undefined.empty(); ++byte) {
      view.undefined[offset + byte] &= merges && !sets_byte(op, bits[1], byte) ? 1 : 0;
    }
  }
  return bits[0];
}

void Memory::access_bytes(Invocation& self, const View& view) {
  const Instruction& instruction = program_.code[self.at];
  const bool stores = instruction.type == ir::Type::none;
  const u64 operand = instruction.operand_count > 1 ? self.registers[instruction.slots[1]] : 0;
  const u64 begin = self.registers[instruction.slots[0]] + (stores ? 0 : 4 * operand);
  u64 end = begin;
  u64 loaded = 0;
  for (; end < begin + ir::bytes_moved(instruction.op) && is_in_range(self, end / 4, view); ++end) {
    if (stores || plan_.is_used[self.at]) {
      check_race(self, end, 0);
    }
    if (stores) {
      view.values[end] = static_cast<std::byte>(operand >> (8 * (end - begin)));
    }
    if (stores && !view.undefined.empty()) {
      view.undefined[end] = 0;
    }
    loaded |= static_cast<u64>(view.values[end]) << (8 * (end - begin));
  }
  if (end > begin && plan_.is_used[self.at]) {
    check_defined(self, view, begin / 4 * 4, ((end + 3) / 4 * 4) - (begin / 4 * 4), 0);
  }
  self.registers[self.at] = loaded;
}

void Memory::access(Invocation& self) {
  const Instruction& instruction = program_.code[self.at];
  const ir::MemoryInfo& memory = program_.memories[instruction.memory];
  const View view = view_of(self, instruction.memory);
  if (ir::bytes_moved(instruction.op) > 0) {
    access_bytes(self, view);
    return;
  }
  const u64 index = ir::is_indexed(memory) ? self.registers[instruction.slots[0]] : 0;
  const bool exists = is_in_range(self, index, view);
  const std::span<const ir::Id> values = ir::value_operands(program_, instruction);
  const auto visit = [&](u32 field, u32 result, std::span<const ir::Id> operands) {
    self.registers[result] =
        exists ? access_field(self, view, index, field, plan_.is_used[result], operands) : 0;
  };
  if (instruction.type == ir::Type::element) {
    for (u32 field = 0; field < memory.element.fields.size(); ++field) {
      visit(field, plan_.steps[self.at].fields_at + field, {});
    }
  } else if (instruction.op == Op::store_element) {
    for (u32 field = 0; field < values.size(); ++field) {
      visit(field, self.at, values.subspan(field, 1));
    }
  } else {
    visit(instruction.field, self.at, values);
  }
}

}  // namespace billow::reference
