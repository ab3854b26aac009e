/// wgpu adds a termination counter to every loop, which halves the speed of a tight one and which
/// drivers do not see through. So Billow unrolls for itself.

#include "passes/passes.hpp"
#include "passes/rewriter.hpp"

namespace billow::passes {
namespace {

constexpr u64 max_trips = 32;
constexpr u64 max_unrolled_instructions = 1024;

class Unroller {
 public:
  explicit Unroller(const ir::Program& program)
      : program_(program),
        ends_(program.region_ends()),
        out_(program),
        memories_(program.memories.size()) {}

  ir::Program run() {
    copy(0, static_cast<Id>(program_.code.size()));
    return out_.finish();
  }

 private:
  void copy(Id begin, Id end) {
    for (Id id = begin; id < end; ++id) {
      Instruction instruction = out_.read(id);
      if (const auto indices = indices_to_unroll(id)) {
        for (const u64 index : *indices) {
          out_.replace(id, out_.constant(index));
          copy(id + 1, ends_[id]);
        }
        id = ends_[id];
      } else if (instruction.op == Op::declare) {
        declare(instruction);
      } else {
        if (ir::info(instruction.op).on_memory() || instruction.op == Op::size) {
          instruction.memory = memories_[instruction.memory].value_or(instruction.memory);
        }
        out_.replace(id, out_.append(instruction));
      }
    }
  }

  /// Each copy of a body gets its own variables, and shares all other memory.
  void declare(const Instruction& instruction) {
    const ir::MemoryInfo& memory = program_.memories[instruction.memory];
    std::optional<u32>& current = memories_[instruction.memory];
    if (!current) {
      current = instruction.memory;
      out_.append(instruction);
    } else if (memory.space == ir::Space::private_) {
      current = out_.declare(memory);
    }
  }

  /// The values of the loop's index, if it is worth unrolling.
  std::optional<std::vector<u64>> indices_to_unroll(Id id) const {
    const Instruction& loop = program_.code[id];
    if (loop.op != Op::for_ || !has_constant_bounds(loop)) {
      return std::nullopt;
    }
    const u64 trips = trips_of(loop);
    if (trips == 0 || trips > max_trips || leaves_early(id) ||
        trips * unrolled_size(id + 1, ends_[id]) > max_unrolled_instructions) {
      return std::nullopt;
    }
    std::vector<u64> indices(trips);
    for (u64 trip = 0; trip < trips; ++trip) {
      indices[trip] = bound(loop, 0) + (trip * bound(loop, 2));
    }
    return indices;
  }

  u64 bound(const Instruction& loop, std::size_t which) const {
    return program_.code[loop.slots.at(which)].immediate;
  }

  /// Whether the bounds are constants with which the index advances and does not wrap.
  bool has_constant_bounds(const Instruction& loop) const {
    return std::ranges::all_of(loop.operands(),
                               [&](Id id) { return program_.code[id].op == Op::constant; }) &&
           bound(loop, 2) > 0 && bound(loop, 1) + bound(loop, 2) <= ~u32{0};
  }

  u64 trips_of(const Instruction& loop) const {
    const u64 distance = bound(loop, 1) - std::min(bound(loop, 0), bound(loop, 1));
    return (distance + bound(loop, 2) - 1) / bound(loop, 2);
  }

  /// The size of a body once the loops inside it are unrolled too.
  u64 unrolled_size(Id begin, Id end) const {
    u64 size = 0;
    for (Id id = begin; id < end && size <= max_unrolled_instructions; ++id) {
      const Instruction& instruction = program_.code[id];
      if (instruction.op == Op::for_ && has_constant_bounds(instruction)) {
        size += std::min(trips_of(instruction), max_trips) * unrolled_size(id + 1, ends_[id]);
        id = ends_[id];
      }
      size += instruction.op == Op::constant ? 0 : 1;
    }
    return size;
  }

  bool leaves_early(Id loop) const {
    for (Id id = loop + 1; id < ends_[loop]; ++id) {
      const Op op = program_.code[id].op;
      if (op == Op::break_ || op == Op::continue_) {
        return true;
      }
      id = op == Op::loop || op == Op::for_ ? ends_[id] : id;
    }
    return false;
  }

  const ir::Program& program_;
  std::vector<Id> ends_;
  Rewriter out_;
  std::vector<std::optional<u32>> memories_;
};

}  // namespace

ir::Program unroll(const ir::Program& program) {
  return Unroller(program).run();
}

}  // namespace billow::passes
