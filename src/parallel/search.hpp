#pragma once

#include "parallel/workgroup.hpp"

namespace billow::parallel {

/// The first index from `begin` to `end` for which `is_before` fails, or `end`. It must hold for
/// all indices up to some point and for none after it.
template <class Predicate>
Val<u32> partition_point(const Val<u32>& begin, const Val<u32>& end, const Predicate& is_before) {
  Var<u32> low = begin;
  Var<u32> high = end;
  while_([&] { return low < high; },
         [&] {
           const Val<u32> middle = low + ((high - low) >> 1);
           const Val<bool> before = is_before(middle);
           low = select(before, middle + 1, low);
           high = select(before, high, middle);
         });
  return low;
}

/// The same for all lanes of a workgroup together, in far fewer steps. The bounds are uniform, and
/// so is the result.
template <class Predicate>
Val<u32> workgroup_partition_point(const Val<u32>& begin, const Val<u32>& end,
                                   const Predicate& is_before) {
  Var<u32> low = begin;
  Var<u32> high = end;
  while_([&] { return low < high; },
         [&] {
           // Each lane tests the last index of its stretch, and the last lane's reaches `high`.
           const Val<u32> stretch = 1 + (high - low) / workgroup_size();
           const Val<u32> own = low + (local_index() + 1) * stretch - 1;
           low += stretch * first_lane(own >= high || [&] { return !is_before(own); });
           high = min(high, low + stretch - 1);
         });
  return low;
}

}  // namespace billow::parallel
