#include "backends/reference/races.hpp"

namespace billow::reference {
namespace {

bool is_one_subgroup(const Access& a, const Access& b) {
  return a.group == b.group && a.subgroup == b.subgroup;
}

bool is_before_a_barrier(const Access& earlier, const Access& later) {
  return earlier.site == Access::none ||
         (earlier.group == later.group && earlier.epoch < later.epoch) ||
         (is_one_subgroup(earlier, later) && earlier.subgroup_epoch < later.subgroup_epoch);
}

bool are_ordered(const Access& earlier, const Access& later) {
  return is_before_a_barrier(earlier, later) ||
         (earlier.group == later.group && earlier.invocation == later.invocation);
}

}  // namespace

std::optional<Access> RaceFinder::add(u64 cell, const Access& access, bool writes, bool is_atomic) {
  Cell& seen = pages_[cell / page_cells][cell % page_cells];
  for (u32 kind = 0; kind < seen.size(); ++kind) {
    const bool conflicts = (writes || kind >= 2) && !(is_atomic && kind % 2 == 1);
    for (const Access& earlier : seen[kind]) {
      if (conflicts && !are_ordered(earlier, access)) {
        return earlier;
      }
    }
  }
  // One from an earlier workgroup stays, since nothing that comes later is ordered with it. So do
  // two from different subgroups, since no subgroup's barrier covers both.
  auto& [first, second] = seen[(writes ? 2 : 0) + (is_atomic ? 1 : 0)];
  if (is_before_a_barrier(first, access)) {
    first = access;
    second = is_before_a_barrier(second, access) ? Access{} : second;
  } else if (!are_ordered(first, access) &&
             (second.site == Access::none || is_one_subgroup(first, second))) {
    second = access;
  }
  return std::nullopt;
}

}  // namespace billow::reference
