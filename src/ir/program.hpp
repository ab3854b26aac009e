#pragma once

#include <array>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "billow/ir.hpp"

namespace billow::ir {

/// An instruction's position in its program, which also names its result.
using Id = u32;

/// An op on memory has its index as the first operand, unless the memory is a lone variable.
struct Instruction {
  static constexpr std::size_t max_operands = 5;

  Op op = Op::constant;
  Type type = Type::none;
  std::uint8_t operand_count = 0;
  bool unchecked = false;
  std::array<Id, max_operands> slots{};
  u32 memory = 0;
  u32 field = 0;
  u64 immediate = 0;  ///< A constant's bits, or the number of a parameter or of a trap site.
  Location where;

  std::span<Id> operands() { return {slots.data(), operand_count}; }
  std::span<const Id> operands() const { return {slots.data(), operand_count}; }
  void add_operand(Id id) { slots.at(operand_count++) = id; }
};

/// A scalar argument.
struct Parameter {
  std::string name;
  Type type = Type::u32;
};

/// One argument that the caller passes: a parameter or a binding, by its number.
struct Argument {
  bool is_binding = false;
  u32 number = 0;
};

struct TrapSite {
  std::string tag;
  Location where;
};

/// The words of the sidecar buffer, in which the first failed `check` is recorded.
enum class TrapWord : std::uint8_t { taken, site, value, invocation, count };

inline MemoryInfo trap_sidecar() {
  return {"trap", Space::in_out, {.fields = {{}}}, static_cast<u32>(TrapWord::count)};
}

/// A kernel: one flat list of instructions whose operands point backwards. Regions nest, and a
/// value is visible from its definition to the end of its region.
struct Program {
  std::string name;
  KernelOptions options;
  Limits target;
  std::vector<Parameter> parameters;
  std::vector<MemoryInfo> memories;
  std::vector<Argument> arguments;
  std::vector<TrapSite> traps;
  std::vector<Instruction> code;

  /// Whether a run needs the sidecar, which is then bound after the caller's bindings.
  bool can_trap() const { return !traps.empty(); }
  /// Each tag once, in the order of their codes, which start at 1.
  std::vector<std::string> trap_tags() const;
  /// The memories that are bindings, in slot order.
  std::vector<u32> bindings() const;
  /// For each `if_`, `else_`, `loop` and `for_`, the `else_` or `end` that closes its region.
  std::vector<Id> region_ends() const;
};

constexpr bool is_read_only(Space space) {
  return space == Space::in || space == Space::uniform;
}

constexpr bool is_binding(Space space) {
  return space != Space::workgroup && space != Space::private_;
}

inline bool is_indexed(const MemoryInfo& memory) {
  return (is_binding(memory.space) && memory.space != Space::uniform) || memory.count > 0;
}

/// The elements that memory has in every run, or zero.
inline u32 fixed_count(const MemoryInfo& memory) {
  return is_indexed(memory) ? memory.count : 1;
}

constexpr bool opens_region(Op op) {
  return op == Op::if_ || op == Op::loop || op == Op::for_;
}

constexpr u32 byte_size(Type type) {
  return type == Type::u64 ? 8 : 4;
}

u32 byte_size(const Element& element);
std::string_view name_of(Type type);
std::string_view name_of(Space space);

}  // namespace billow::ir
