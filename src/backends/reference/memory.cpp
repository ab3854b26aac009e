#include "backends/reference/memory.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>

#include "ir/fail.hpp"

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

/// The bytes that an atomic `and` or `or` leaves as they were. With these two, neighbours can each
/// write their own bytes of a word that starts undefined.
std::uint8_t bytes_kept(Op op, u64 operand) {
  std::uint8_t kept = 0;
  for (u32 byte = 0; byte < 4; ++byte) {
    kept |= ((operand >> (8 * byte)) & 0xFF) != (op == Op::atomic_and ? 0 : 0xFF) ? 1 << byte : 0;
  }
  return kept;
}

}  // namespace

Memory::Memory(const Plan& plan, std::vector<Words> bindings)
    : plan_(plan),
      program_(*plan.program),
      bindings_(std::move(bindings)),
      shared_(plan.layouts.size()),
      races_(plan.layouts.size()) {}

void Memory::begin_group(u32 group) {
  group_ = group;
  for (u32 memory = 0; memory < shared_.size(); ++memory) {
    if (program_.memories[memory].space == Space::workgroup) {
      shared_[memory].values.resize(plan_.layouts[memory].words);
      shared_[memory].undefined.assign(plan_.layouts[memory].words, Words::all_undefined);
    }
  }
  pass_barrier(false);
}

void Memory::pass_barrier(bool covers_buffers) {
  ++barriers_;
  storage_barriers_ += covers_buffers ? 1 : 0;
}

u64 Memory::size(u32 memory) const {
  const Layout& layout = plan_.layouts[memory];
  return (ir::is_binding(program_.memories[memory].space) ? bindings_[layout.base].values.size()
                                                          : layout.words) /
         layout.element_words;
}

void Memory::declare(Invocation& self, u32 memory) const {
  if (program_.memories[memory].space == Space::private_) {
    std::ranges::fill(
        std::span(self.variables).subspan(plan_.layouts[memory].base, plan_.layouts[memory].words),
        0);
  }
}

void Memory::trap(const Invocation& self, u64 value) const {
  const std::span<u32> sidecar = bindings_.back().values;
  const std::array<u32, static_cast<std::size_t>(ir::TrapWord::count)> words{
      1, static_cast<u32>(program_.code[self.at].immediate), static_cast<u32>(value),
      (group_ * program_.options.workgroup_size) + self.index};
  if (sidecar[0] == 0) {
    std::ranges::copy(words, sidecar.begin());
  }
}

std::string Memory::name_of(const Invocation& self) const {
  return fmt::format("invocation {} of workgroup {}", self.index, group_);
}

std::string Memory::place_of(const Invocation& self, u32 field) const {
  const Instruction& instruction = program_.code[self.at];
  const ir::MemoryInfo& memory = program_.memories[instruction.memory];
  const std::string& member = memory.element.fields[field].name;
  return fmt::format(
      "`{}{}{}{}`", memory.name,
      ir::is_indexed(memory) ? fmt::format("[{}]", self.registers[instruction.slots[0]]) : "",
      member.empty() ? "" : ".", member);
}

Words Memory::words_of(Invocation& self, u32 memory) {
  const Layout& layout = plan_.layouts[memory];
  switch (program_.memories[memory].space) {
    case Space::private_:
      return {std::span(self.variables).subspan(layout.base, layout.words), {}};
    case Space::workgroup:
      return {shared_[memory].values, shared_[memory].undefined};
    default:
      return bindings_[layout.base];
  }
}

/// The first word of the element, if it is in range.
std::optional<u64> Memory::locate(const Invocation& self, u64 words) const {
  const Instruction& instruction = program_.code[self.at];
  const u64 stride = plan_.layouts[instruction.memory].element_words;
  const u64 index = ir::is_indexed(program_.memories[instruction.memory])
                        ? self.registers[instruction.slots[0]]
                        : 0;
  if (index * stride < words) {
    return index * stride;
  }
  if (instruction.unchecked) {
    ir::reject(program_, instruction,
               fmt::format("{} makes an unchecked access to {}, of {} elements", name_of(self),
                           place_of(self, instruction.field), words / stride),
               "correct the index, or use `[]`, which guards it");
  }
  if (program_.options.bounds == Bounds::trap) {
    trap(self, index);
  }
  return std::nullopt;
}

void Memory::check(const Invocation& self, u32 field, u64 word, std::uint8_t undefined,
                   bool reads) {
  const Instruction& instruction = program_.code[self.at];
  const ir::OpInfo& op = *plan_.steps[self.at].info;
  const Space space = program_.memories[instruction.memory].space;
  if (!ir::is_read_only(space)) {
    // Each workgroup has its own memory, so there all count as one, with a barrier between them.
    const bool is_shared = space == Space::workgroup;
    Access access{self.at, is_shared ? 0 : group_, self.index,
                  is_shared ? barriers_ : storage_barriers_};
    if (auto earlier = races_[instruction.memory].add(word, access, op.effect == ir::Effect::writes,
                                                      op.is_atomic())) {
      const bool is_one_group = earlier->group == access.group;
      earlier->group = is_one_group ? group_ : earlier->group;
      access.group = group_;
      ir::reject(program_, instruction,
                 fmt::format("a data race on {}, between {} and {}", place_of(self, field),
                             describe(*earlier, program_.code[earlier->site]),
                             describe(access, instruction)),
                 is_one_group ? fmt::format("put a `{}barrier` between them, or make both atomic",
                                            is_shared ? "" : "storage_")
                              : "make both atomic, or do one in a later kernel");
    }
  }
  if (reads && undefined == Words::all_undefined) {
    ir::reject(program_, instruction,
               fmt::format("{} reads {}, which is undefined", name_of(self), place_of(self, field)),
               "write it first: workgroup memory and `Contents::undefined` do not start at zero");
  }
}

void Memory::access(Invocation& self) {
  const Instruction& instruction = program_.code[self.at];
  const Step& step = plan_.steps[self.at];
  const std::vector<ir::Field>& fields = program_.memories[instruction.memory].element.fields;
  const Words words = words_of(self, instruction.memory);
  const std::optional<u64> element = locate(self, words.values.size());
  const std::span<const ir::Id> values = ir::value_operands(program_, instruction);
  const bool merges = instruction.op == Op::atomic_and || instruction.op == Op::atomic_or;
  const bool overwrites =
      instruction.type == ir::Type::none || instruction.op == Op::atomic_exchange;

  const auto access_field = [&](u32 field, u32 result, std::span<const ir::Id> operands) {
    std::array<u64, 3> bits{};
    if (element) {
      const u64 word = *element + plan_.layouts[instruction.memory].field_words[field];
      const u32 bytes = ir::byte_size(fields[field].type);
      const bool reads = plan_.is_used[result] || !(operands.empty() || overwrites || merges);
      if (!words.undefined.empty() && (reads || !operands.empty())) {
        check(self, field, word, words.undefined[word], reads);
      }
      std::memcpy(bits.data(), &words.values[word], bytes);
      if (!operands.empty()) {
        std::ranges::transform(operands, bits.begin() + 1,
                               [&](ir::Id id) { return self.registers[id]; });
        const u64 stored =
            overwrites ? bits[1] : step.info->evaluate({step.generic, step.generic, bits.data()});
        std::memcpy(&words.values[word], &stored, bytes);
        for (u32 part = 0; part < bytes / 4 && !words.undefined.empty(); ++part) {
          words.undefined[word + part] &= merges ? bytes_kept(instruction.op, bits[1]) : 0;
        }
      }
    }
    self.registers[result] = bits[0];
  };

  if (instruction.type == ir::Type::element) {
    for (u32 field = 0; field < fields.size(); ++field) {
      access_field(field, step.fields_at + field, {});
    }
  } else if (instruction.op == Op::store_element) {
    for (u32 field = 0; field < fields.size(); ++field) {
      access_field(field, self.at, values.subspan(field, 1));
    }
  } else {
    access_field(instruction.field, self.at, values);
  }
}

}  // namespace billow::reference
