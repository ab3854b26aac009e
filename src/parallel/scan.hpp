#pragma once

/// Inclusive scans under any associative `combine(earlier, later)`.

#include <algorithm>

#include "parallel/workgroup.hpp"

namespace billow::parallel {

template <class T>
struct Scanned {
  Val<T> inclusive;  ///< Of the lanes up to and including this one.
  Val<T> total;      ///< Of all lanes. It is uniform.
};

namespace detail {

inline constexpr u32 min_subgroup_size = 4;
inline constexpr u32 max_subgroup_size = 128;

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

}  // namespace detail

template <class T, class Combine>
Scanned<T> workgroup_scan(const Val<T>& value, const Combine& combine) {
  Var<T> sum = value;
  if (target().subgroups) {
    detail::scan_by_subgroups(sum, combine);
  } else {
    detail::scan_in_memory(sum, combine);
  }
  return {sum, broadcast<T>(sum, workgroup_size() - 1)};
}

/// A scan under addition.
inline Scanned<u32> workgroup_scan(const Val<u32>& value) {
  return workgroup_scan(value, [](const Val<u32>& a, const Val<u32>& b) { return a + b; });
}

}  // namespace billow::parallel
