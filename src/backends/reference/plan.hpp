#pragma once

/// What can be worked out about a program before any run.

#include "ir/op_table.hpp"
#include "ir/verify.hpp"

namespace billow::reference {

struct Step {
  const ir::OpInfo* info = nullptr;
  ir::Type generic = ir::Type::none;
  ir::Id jump = 0;    ///< The `else_` or `end` of a region; for an `end` or an exit, its start.
  u32 fields_at = 0;  ///< For a loaded element, the register of its first field.
};

struct Layout {
  u32 element_words = 0;
  std::vector<u32> field_words;  ///< Where each field starts.
  u64 words = 0;                 ///< Of all of it, unless it is a binding.
  u64 base = 0;                  ///< A binding's slot, or a variable's first word.
};

struct Plan {
  explicit Plan(ir::Verified verified);

  ir::Verified program;
  std::vector<Step> steps;
  std::vector<Layout> layouts;
  /// For each register. Loading a struct loads all of its fields, and those that nothing uses do
  /// not count as read.
  std::vector<bool> is_used;
  u64 private_words = 0;
};

}  // namespace billow::reference
