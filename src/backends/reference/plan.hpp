#pragma once

/// What can be worked out about a program before any run.

#include "ir/op_table.hpp"
#include "ir/verify.hpp"

namespace billow::reference {

struct Step {
  const ir::OpInfo* info = nullptr;
  ir::Type generic = ir::Type::none;
  ir::Id jump = 0;     ///< The `else_` or `end` of a region; for an `end` or an exit, its start.
  u32 fields_at = 0;   ///< For a loaded element, the register of its first field.
  u32 first_word = 0;  ///< For a parameter.
};

/// In bytes.
struct Layout {
  u32 element_size = 0;
  std::vector<u32> field_offsets;
  u32 cell_size = 4;               ///< The smallest piece that an access takes.
  bool is_taken_bytewise = false;  ///< By `load8` and its like, which may overlap any other access.
  u64 size = 0;                    ///< Of all of it, unless it is a binding.
  u64 base = 0;                    ///< A binding's slot, or a variable's offset.
};

struct Plan {
  explicit Plan(ir::Verified verified);

  ir::Verified program;
  std::vector<Step> steps;
  std::vector<Layout> layouts;
  /// For each register. Loading a struct loads all of its fields, and those that nothing uses do
  /// not count as read.
  std::vector<bool> is_used;
  u64 private_size = 0;
};

}  // namespace billow::reference
