#pragma once

#include <array>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "ir/types.hpp"

namespace billow::ir {

/// An instruction's position in its program, which also names its result.
using Id = u32;

/// An op on memory has its index as the first operand, unless the memory is a lone variable.
struct Instruction {
  static constexpr std::size_t max_operands = 5;

  Op op = Op::constant;
  Type type = Type::none;
  std::uint8_t operand_count = 0;
  bool unchecked = false;  ///< Its index is in range; for a shift, its count is.
  std::array<Id, max_operands> slots{};
  u32 memory = 0;
  u32 field = 0;
  u32 name = 0;       ///< Of the place, if it has one: see named_places.hpp.
  u64 immediate = 0;  ///< A constant's bits, or the number of a parameter, trap site or print site.
  Location where;

  std::span<Id> operands() { return {slots.data(), operand_count}; }
  std::span<const Id> operands() const { return {slots.data(), operand_count}; }
  void add_operand(Id id) { slots.at(operand_count++) = id; }
};

/// A scalar argument.
struct Parameter {
  std::string name;
  Type type = Type::u32;
  std::optional<u32> grid_axis;  ///< If it is set, this is the grid's size and not the caller's.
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

struct PrintSite {
  std::string format;
  std::vector<Type> types;
};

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
  std::vector<PrintSite> prints;
  std::vector<Id> name_starts{0};  ///< The next instruction at the time that each name was made.
  std::vector<Instruction> code;

  /// Whether a run needs the sidecar, which is then bound after the caller's bindings.
  bool has_sidecar() const { return !traps.empty() || !prints.empty(); }
  /// Each tag once, in the order of their codes, which start at 1.
  std::vector<std::string> trap_tags() const;
  /// The memories that are bindings, in slot order.
  std::vector<u32> bindings() const;
  /// For each `if_`, `else_`, `loop` and `for_`, the `else_` or `end` that closes its region.
  std::vector<Id> region_ends() const;
  /// Whether each region is closed once, which `region_ends` needs.
  bool regions_match() const;
};

/// The width, height and depth of a workgroup.
inline std::array<u32, 3> workgroup_shape(const KernelOptions& options) {
  return options.workgroup_shape[0] != 0 ? options.workgroup_shape
                                         : std::array{options.workgroup_size, 1U, 1U};
}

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

/// The bytes that `load8` and its like move; zero for any other op.
constexpr u32 bytes_moved(Op op) {
  if (op == Op::load8 || op == Op::store8) {
    return 1;
  }
  return op == Op::load16 || op == Op::store16 ? 2 : op == Op::load32 || op == Op::store32 ? 4 : 0;
}

u32 byte_size(const Element& element);
u32 offset_of(const Element& element, u32 field);
/// What the address of an element must be a multiple of.
u32 alignment_of(const Element& element);
bool has_narrow_field(const Element& element);
std::string_view name_of(Type type);
std::string_view name_of(Space space);

}  // namespace billow::ir
