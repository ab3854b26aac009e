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

/// Whether `condition` holds in some lane of the subgroup, and in every one.
Val<bool> subgroup_any(const Val<bool>& condition, Location where = Location::current());
Val<bool> subgroup_all(const Val<bool>& condition, Location where = Location::current());
/// The bits that are set in some lane.
Val<u32> subgroup_or(const Val<u32>& x, Location where = Location::current());

/// Waits for the subgroup, and makes its writes to workgroup memory and buffers visible within it.
/// It needs `target().subgroup_barrier`, or a workgroup of at most `target().min_subgroup_size`.
void subgroup_barrier(Location where = Location::current());

namespace detail {

/// Shuffles a scalar of any type, a word at a time.
ir::Value shuffle_words(ir::Op op, ir::Value value, ir::Value which, const Location& where);

template <class X>
auto shuffle(ir::Op op, const X& x, const Val<u32>& which, const Location& where) {
  using T = typename X::Type;
  const Val<T> value(x, where);
  if constexpr (Scalar<T>) {
    return Val<T>(shuffle_words(op, value.ir(), which.ir(), where));
  } else {
    return memberwise<T>([&](const auto& part) { return shuffle(op, part, which, where); }, value);
  }
}

}  // namespace detail

/// The `x` of another lane, which must exist. The shuffles take any device type.
template <detail::OnDevice X>
auto subgroup_shuffle(const X& x, const Val<u32>& lane, Location where = Location::current()) {
  return detail::shuffle(ir::Op::subgroup_shuffle, x, lane, where);
}
/// The `x` of the lane `distance` below this one; this lane's own if there is none.
template <detail::OnDevice X>
auto subgroup_shuffle_up(const X& x, const Val<u32>& distance,
                         Location where = Location::current()) {
  return detail::shuffle(ir::Op::subgroup_shuffle_up, x, distance, where);
}
/// The same for the lane `distance` above.
template <detail::OnDevice X>
auto subgroup_shuffle_down(const X& x, const Val<u32>& distance,
                           Location where = Location::current()) {
  return detail::shuffle(ir::Op::subgroup_shuffle_down, x, distance, where);
}
/// The same for the lane whose number differs in the bits of `mask`.
template <detail::OnDevice X>
auto subgroup_shuffle_xor(const X& x, const Val<u32>& mask, Location where = Location::current()) {
  return detail::shuffle(ir::Op::subgroup_shuffle_xor, x, mask, where);
}

/// These four take `u32`, `i32` and `f32`, and vectors of them.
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
