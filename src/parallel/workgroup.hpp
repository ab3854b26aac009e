#pragma once

/// Small operations that all lanes of a workgroup perform together.

#include "billow/billow.hpp"

namespace billow::parallel {

inline constexpr u32 none = ~u32{0};

/// The least `value` of any lane. It is uniform, and cheapest when most lanes pass `none`.
Val<u32> workgroup_min(const Val<u32>& value);

/// The first lane where `condition` holds, or `none`. It is uniform.
Val<u32> first_lane(const Val<bool>& condition);

using billow::detail::broadcast;

/// Runs `work` on lane 0 alone, and gives its result to all as a uniform value.
template <class T, class Work>
Val<T> on_one_lane(const Work& work) {
  Shared<T> result("result");
  if_(local_index() == 0, [&] { result = work(); });
  return uniform_load(result);
}

/// Deals the indices from `begin` to `end` out to the lanes.
template <class Body>
void share_out(const Val<u32>& begin, const Val<u32>& end, const Body& body) {
  for_(begin + local_index(), end, workgroup_size(), body);
}

}  // namespace billow::parallel
