#pragma once

/// Scans and reductions over the lanes of a workgroup, for use inside a kernel. `combine(earlier,
/// later)` takes two `Val`s and must be associative. Each has barriers, so all lanes must reach it.

#include <algorithm>

#include "billow/collective.hpp"
#include "billow/control.hpp"
#include "billow/memory.hpp"

namespace billow {

template <class T>
struct Scanned {
  Val<T> inclusive;  ///< Of the lanes up to and including this one.
  Val<T> total;      ///< Of all lanes. It is uniform.
};

namespace detail {

inline constexpr u32 min_subgroup_size = 4;
inline constexpr u32 max_subgroup_size = 128;

/// The `value` of one lane, as a uniform value.
template <class T>
Val<T> broadcast(const Val<T>& value, const Val<u32>& lane) {
  Shared<T> chosen("broadcast");
  if_(local_index() == lane, [&] { chosen = value; });
  return uniform_load(chosen);
}

template <class T, class Combine>
void scan_by_subgroups(Var<T>& sum, const Combine& combine) {
  const Val<u32> lane = subgroup_lane();
  for (u32 reach = 1; reach < std::min(workgroup_size(), max_subgroup_size); reach *= 2) {
    if_(reach < min_subgroup_size || reach < subgroup_size(), [&] {
      const Val<T> own = sum;
      sum = select(lane >= reach, combine(subgroup_shuffle(own, sub_sat(lane, reach)), own), own);
    });
  }
  const SharedArray<T> totals("subgroup_totals", (workgroup_size() / min_subgroup_size) + 1);
  if_(workgroup_size() > subgroup_size(), [&] {
    if_(lane == subgroup_size() - 1, [&] { totals[subgroup_index()] = sum; });
    barrier();
    for_(1, subgroup_index() + 1, [&](const Val<u32>& back) {
      sum = combine(Val<T>(totals.unchecked(subgroup_index() - back)), Val<T>(sum));
    });
  });
}

template <class T, class Combine>
void scan_in_memory(Var<T>& sum, const Combine& combine) {
  const SharedArray<T> sums("sums", workgroup_size());
  const Val<u32> lane = local_index();
  for (u32 reach = 1; reach < workgroup_size(); reach *= 2) {
    sums[lane] = sum;
    barrier();
    if_(lane >= reach, [&] { sum = combine(Val<T>(sums.unchecked(lane - reach)), Val<T>(sum)); });
    barrier();
  }
}

template <class T, class Combine>
void scan(Var<T>& sum, const Combine& combine) {
  if (target().subgroups) {
    scan_by_subgroups(sum, combine);
  } else {
    scan_in_memory(sum, combine);
  }
}

}  // namespace detail

template <class T, class Combine>
Scanned<T> workgroup_scan(const Val<T>& value, const Combine& combine,
                          Location where = Location::current()) {
  const detail::OnBehalfOf caller(where);
  Var<T> sum = value;
  detail::scan(sum, combine);
  return {sum, detail::broadcast<T>(sum, workgroup_size() - 1)};
}

template <class T>
struct Preceding {
  Val<T> exclusive;  ///< Of the initial value and the lanes before this one.
  Val<T> total;      ///< Of the initial value and all lanes. It is uniform if that is.
};

template <class T, class Combine>
Preceding<T> workgroup_exclusive_scan(const Val<T>& value, const Val<T>& initial,
                                      const Combine& combine,
                                      Location where = Location::current()) {
  const detail::OnBehalfOf caller(where);
  const SharedArray<T> sums("sums", workgroup_size());
  Var<T> sum = value;
  detail::scan(sum, combine);
  sums[local_index()] = combine(initial, Val<T>(sum));
  const Val<T> total = uniform_load(sums[workgroup_size() - 1]);
  const Val<T> exclusive = select(local_index() == 0, initial, Val<T>(sums[local_index() - 1]));
  barrier();
  return {exclusive, total};
}

/// A scan under addition.
inline Scanned<u32> workgroup_scan(const Val<u32>& value, Location where = Location::current()) {
  const detail::OnBehalfOf caller(where);
  return workgroup_scan(value, [](const Val<u32>& a, const Val<u32>& b) { return a + b; });
}

/// The values of all lanes, combined in order. It is uniform.
template <class T, class Combine>
Val<T> workgroup_reduce(const Val<T>& value, const Combine& combine,
                        Location where = Location::current()) {
  return workgroup_scan(value, combine, where).total;
}

}  // namespace billow
