#pragma once

#include "billow/billow.hpp"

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

}  // namespace billow::parallel
