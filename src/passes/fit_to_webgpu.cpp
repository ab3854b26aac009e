/// WebGPU's memory lacks three things that Billow's has.
///
/// - It has no narrow types and no float atomics. Such an array becomes one of plain words, from
///   which fields are picked and into which they are merged.
/// - A binding starts at a multiple of 256 bytes. For a slice that does not, the runtime binds from
///   the boundary before it and passes the bytes to skip, which are added to each index.
/// - wgpu does not mark buffers as coherent (wgpu#9221), so a driver may answer a load after a
///   barrier with what it had before. Where a barrier covers a buffer, its accesses become atomic.

#include <algorithm>
#include <map>

#include "passes/passes.hpp"
#include "passes/word_access.hpp"

namespace billow::passes {
namespace {

struct Needs {
  bool is_sliced = false;
  bool is_coherent = false;
  bool is_in_words = false;
  u32 slot = 0;
};

std::vector<Needs> find_needs(const ir::Program& program, bool is_sliced) {
  const std::size_t count = program.memories.size();
  std::vector<bool> is_loaded(count);
  std::vector<bool> is_written(count);
  std::vector<Needs> all(count);
  bool orders_buffers = false;
  for (const Instruction& instruction : program.code) {
    const Op op = instruction.op;
    orders_buffers = orders_buffers || op == Op::storage_barrier || op == Op::subgroup_barrier;
    if (op == Op::load || op == Op::load_element) {
      is_loaded[instruction.memory] = true;
    } else if (ir::info(op).effect == ir::Effect::writes) {
      is_written[instruction.memory] = true;
    }
    if (ir::info(op).is_atomic() && ir::is_float(ir::generic_type(program, instruction))) {
      all[instruction.memory].is_in_words = true;
    }
  }
  for (u32 number = 0, slot = 0; number < count; ++number) {
    const ir::MemoryInfo& memory = program.memories[number];
    const ir::Element& element = memory.element;
    Needs& needs = all[number];
    needs.is_in_words |= memory.space != ir::Space::private_ && ir::has_narrow_field(element);
    if (!ir::is_binding(memory.space)) {
      continue;
    }
    needs.slot = slot++;
    needs.is_sliced = is_sliced;
    needs.is_coherent = orders_buffers && is_loaded[number] && is_written[number];
    const bool is_struct = element.fields.size() > 1 && !element.vector;
    needs.is_in_words |= is_sliced && (is_struct || memory.space == ir::Space::uniform);
    needs.is_in_words |= std::ranges::any_of(element.fields, [&](const ir::Field& field) {
      const bool can_be_atomic =
          !element.vector && (field.type == Type::u32 || field.type == Type::i32);
      return field.padding > 0 || (needs.is_coherent && !can_be_atomic);
    });
  }
  return all;
}

class Fitter {
 public:
  Fitter(const ir::Program& program, bool is_sliced)
      : program_(program), needs_(find_needs(program, is_sliced)), out_(program) {
    for (u32 number = 0; number < needs_.size(); ++number) {
      redeclare(out_.result().memories[number], needs_[number]);
    }
    const std::size_t words = is_sliced ? (program.bindings().size() + 3) / 4 : 0;
    out_.result().parameters.insert(out_.result().parameters.end(), words, {"skipped"});
  }

  ir::Program run() {
    for (Id id = 0; id < program_.code.size(); ++id) {
      out_.replace(id, fit(id, out_.read(id)));
    }
    return out_.finish();
  }

 private:
  static void redeclare(ir::MemoryInfo& memory, const Needs& needs) {
    if (needs.is_in_words) {
      memory.count = ((ir::fixed_count(memory) * ir::byte_size(memory.element)) + 3) / 4;
      memory.space = memory.space == ir::Space::uniform ? ir::Space::in : memory.space;
      memory.element = {.fields = {{}}};
    }
    memory.count = needs.is_sliced ? 0 : memory.count;
  }

  Word first_byte(const Needs& needs) {
    if (!needs.is_sliced) {
      return word(out_, 0);
    }
    const Id four = out_.append({.op = Op::parameter,
                                 .type = Type::u32,
                                 .immediate = program_.parameters.size() + (needs.slot / 4)});
    return (Word{&out_, four} >> (8 * (needs.slot % 4))) & 0xFFU;
  }

  Id fit(Id id, Instruction instruction) {
    if (instruction.op == Op::extract && fields_.contains(program_.code[id].slots[0])) {
      return fields_[program_.code[id].slots[0]][instruction.field];
    }
    if (instruction.op == Op::size && ir::fixed_count(program_.memories[instruction.memory]) > 0) {
      return out_.constant(ir::fixed_count(program_.memories[instruction.memory]));
    }
    if (!ir::info(instruction.op).on_memory()) {
      return out_.append(instruction);
    }
    const Needs& needs = needs_[instruction.memory];
    if (needs.is_in_words) {
      return access_words(id, instruction);
    }
    if (needs.is_sliced) {
      const u32 size = ir::byte_size(program_.memories[instruction.memory].element);
      instruction.slots[0] =
          (Word{&out_, instruction.slots[0]} + first_byte(needs).apply(Op::div, size)).id;
    }
    // The emitter makes every access to a field atomic if one is.
    instruction.op =
        needs.is_coherent && instruction.op == Op::load ? Op::atomic_load : instruction.op;
    return out_.append(instruction);
  }

  Id access_words(Id id, const Instruction& access) {
    const ir::MemoryInfo& memory = program_.memories[access.memory];
    const Needs& needs = needs_[access.memory];
    const bool is_indexed = ir::is_indexed(memory);
    const std::span<const Id> values = access.operands().subspan(is_indexed ? 1 : 0);
    const Word first = first_byte(needs);
    WordAccess words(access, memory.element, first,
                     is_indexed ? Word{&out_, access.slots[0]} : word(out_, 0),
                     access.op == Op::uniform_load ? Op::uniform_load
                     : needs.is_coherent           ? Op::atomic_load
                                                   : Op::load);
    switch (access.op) {
      case Op::load:
        return words.load(access.field);
      case Op::load_element:
      case Op::uniform_load:
        for (u32 field = 0; field < memory.element.fields.size(); ++field) {
          fields_[id].push_back(words.load(field));
        }
        return 0;
      case Op::store:
        words.store(access.field, values[0]);
        return 0;
      case Op::store_element:
        words.store_vector(values);
        return 0;
      default:
        return words.atomic(values);
    }
  }

  const ir::Program& program_;
  std::vector<Needs> needs_;
  Rewriter out_;
  std::map<Id, std::vector<Id>> fields_;  ///< Of each element that was loaded from words.
};

}  // namespace

ir::Program fit_to_webgpu(const ir::Program& program, bool is_sliced) {
  return Fitter(program, is_sliced).run();
}

}  // namespace billow::passes
