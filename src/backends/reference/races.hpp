#pragma once

/// Finds data races: two accesses to one byte by different invocations, with no barrier between,
/// of which one writes and at most one is atomic.

#include <array>
#include <optional>
#include <unordered_map>

#include "ir/program.hpp"

namespace billow::reference {

struct Access {
  static constexpr ir::Id none = 0;  ///< No access is a program's first instruction.

  ir::Id site = none;
  u32 group = 0;
  u16 invocation = 0;  ///< In its workgroup.
  u16 subgroup = 0;
  u32 epoch = 0;  ///< The barriers that its workgroup had passed, of those that cover the memory.
  u32 subgroup_epoch = 0;  ///< The same for its subgroup.
};

/// For one array, in one dispatch. Workgroups must come one after another.
class RaceFinder {
 public:
  /// Returns an earlier access that races with this one, if there is any. A cell is a run of bytes
  /// that no access to the array splits.
  std::optional<Access> add(u64 cell, const Access& access, bool writes, bool is_atomic);

 private:
  /// Of the accesses of one kind, two are enough to show any race with a later one.
  using Witnesses = std::array<Access, 2>;
  /// By `2 * writes + is_atomic`.
  using Cell = std::array<Witnesses, 4>;
  static constexpr u64 page_cells = 32;

  std::unordered_map<u64, std::array<Cell, page_cells>> pages_;
};

}  // namespace billow::reference
