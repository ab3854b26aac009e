/// This compiles as it is, and must not once `MISUSE` picks one of its mistakes.

#include <billow/billow.hpp>

using namespace billow;

namespace {

void body(Val<u32> count, In<u32> from, Out<f32> to) {
  const Val<u32> at = global_index();
  Var<u32> sum = from[at] + count;
#if MISUSE == 1
  if (at < count) {
  }
#elif MISUSE == 2
  count = at;
#elif MISUSE == 3
  from[at] = sum;
#elif MISUSE == 4
  to[at] = sum;
#elif MISUSE == 5
  const Var<u32> copy = sum;
#elif MISUSE == 6
  sum = at + 1.5F;
#elif MISUSE == 7
  atomic_add(to[at], 1.0F);
#elif MISUSE == 8
  while_(sum < count, [] {});
#elif MISUSE == 9
  const Kernel few_names{"few_names", {"count", "from"}, body};
#endif
  to[at] = convert<f32>(sum);
}

const Kernel kernel{"kernel", {"count", "from", "to"}, body};

}  // namespace
