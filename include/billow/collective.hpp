#pragma once

/// Ops that a whole workgroup or subgroup performs together. The verifier rejects one that only
/// part of the group may reach.

#include "billow/ops.hpp"

namespace billow {

/// Waits for the workgroup, and makes its writes to workgroup memory visible within it.
void barrier(Location where = Location::current());
/// The same, for its writes to buffers as well.
void storage_barrier(Location where = Location::current());

/// Reads workgroup memory between two barriers. The result is uniform, so a branch on it may hold
/// barriers.
template <DeviceType T>
Val<T> uniform_load(const Ref<T>& place, Location where = Location::current()) {
  u32 field = place.ir().field;
  return detail::unpack<T>(detail::builder().access(ir::Op::uniform_load, place.ir(), {}, where),
                           field, where);
}

/// Whether `condition` holds anywhere in the workgroup. It is uniform, and acts as a barrier.
Val<bool> workgroup_any(const Val<bool>& condition, Location where = Location::current());

/// The rest need `target().subgroups`. A subgroup is a run of consecutive invocations, at most 128;
/// the last one of a workgroup may be short.
Val<u32> subgroup_size(Location where = Location::current());
/// This subgroup's number in its workgroup.
Val<u32> subgroup_index(Location where = Location::current());
/// This invocation's number in its subgroup.
Val<u32> subgroup_lane(Location where = Location::current());
/// One bit a lane, set where `condition` holds.
Val<Vec4<u32>> subgroup_ballot(const Val<bool>& condition, Location where = Location::current());

/// The `x` of another lane, which must exist.
template <detail::OnDevice X>
auto subgroup_shuffle(const X& x, const Val<u32>& lane, Location where = Location::current()) {
  using T = typename X::Type;
  const Val<T> value(x, where);
  if constexpr (std::same_as<T, bool>) {
    return subgroup_shuffle(convert<u32>(value, where), lane, where) != 0;
  } else if constexpr (Scalar<T>) {
    return detail::emit<T>(ir::Op::subgroup_shuffle, where, value, lane);
  } else {
    return detail::memberwise<T>(
        [&](const auto& part) { return subgroup_shuffle(part, lane, where); }, value);
  }
}

template <detail::OnDevice X>
auto subgroup_sum(const X& x, Location where = Location::current()) {
  return detail::emit_alike(ir::Op::subgroup_sum, where, x);
}
template <detail::OnDevice X>
auto subgroup_min(const X& x, Location where = Location::current()) {
  return detail::emit_alike(ir::Op::subgroup_min, where, x);
}
template <detail::OnDevice X>
auto subgroup_max(const X& x, Location where = Location::current()) {
  return detail::emit_alike(ir::Op::subgroup_max, where, x);
}
/// The sum of `x` over the lanes up to and including this one.
template <detail::OnDevice X>
auto subgroup_scan(const X& x, Location where = Location::current()) {
  return detail::emit_alike(ir::Op::subgroup_scan, where, x);
}

}  // namespace billow
