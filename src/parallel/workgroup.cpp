#include "parallel/workgroup.hpp"

namespace billow::parallel {

Val<u32> workgroup_min(const Val<u32>& value) {
  Shared<u32> least("least");
  if_(local_index() == 0, [&] { least = none; });
  barrier();
  if_(value != none, [&] { atomic_min(least, value); });
  return uniform_load(least);
}

Val<u32> first_lane(const Val<bool>& condition) {
  return workgroup_min(select(condition, local_index(), none));
}

}  // namespace billow::parallel
