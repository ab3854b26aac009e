#pragma once

/// Thirty-two lanes that vote and exchange values, on any device. Where subgroups have 32 lanes, a
/// warp is a subgroup, and a workgroup may hold several. Elsewhere it must be the whole workgroup,
/// and works through its memory.

#include "parallel/workgroup.hpp"

namespace billow::parallel {

inline constexpr u32 warp_lanes = 32;

inline bool subgroups_are_warps(const Limits& limits) {
  return limits.subgroups && limits.min_subgroup_size == warp_lanes;
}

/// All lanes of the warp must reach each call.
class Warp {
 public:
  Warp() {
    if (!subgroups_are_warps(target()) && workgroup_size() == warp_lanes) {
      values_.emplace("warp_values", warp_lanes);
    }
  }

  /// This warp's number in the grid. The shuffle shows a compiler that all its lanes agree on that.
  Val<u32> number() const {
    if (values_) {
      return group_index();
    }
    return subgroup_shuffle(group_index() * (workgroup_size() / warp_lanes) + subgroup_index(), 0);
  }
  Val<u32> lane() const { return values_ ? local_index() : subgroup_lane(); }

  /// One bit a lane, set where `condition` holds.
  Val<u32> ballot(const Val<bool>& condition) const {
    if (!values_) {
      return subgroup_ballot(condition).x;
    }
    const Ref<u32> votes = (*values_)[0];
    if_(lane() == 0, [&] { (*values_)[0] = 0; });
    barrier();
    if_(condition, [&] { atomic_or(votes, 1 << lane()); });
    return uniform_load(votes);
  }

  /// The `value` of one lane, which all must agree on.
  Val<u32> broadcast(const Val<u32>& value, const Val<u32>& from) const {
    if (!values_) {
      return subgroup_shuffle(value, from);
    }
    if_(lane() == from, [&] { (*values_)[0] = value; });
    return uniform_load((*values_)[0]);
  }

  /// The `value` of the lane `distance` above; this lane's own if there is none.
  Val<u32> from_above(const Val<u32>& value, u32 distance) const {
    if (!values_) {
      return subgroup_shuffle_down(value, distance);
    }
    (*values_)[lane()] = value;
    barrier();
    const Val<u32> found =
        select(lane() + distance < warp_lanes, (*values_)[lane() + distance], value);
    barrier();
    return found;
  }

 private:
  std::optional<SharedArray<u32>> values_;
};

}  // namespace billow::parallel
