#include "backends/reference/races.hpp"

namespace billow::reference {
namespace {

bool is_before_a_barrier(const Access& earlier, const Access& later) {
  return earlier.group == later.group && earlier.epoch < later.epoch;
}

bool are_ordered(const Access& earlier, const Access& later) {
  return earlier.site == Access::none || is_before_a_barrier(earlier, later) ||
         (earlier.group == later.group && earlier.invocation == later.invocation);
}

}  // namespace

std::optional<Access> RaceFinder::add(u64 word, const Access& access, bool writes, bool is_atomic) {
  Word& seen = pages_[word / page_words][word % page_words];
  for (u32 kind = 0; kind < seen.size(); ++kind) {
    const bool conflicts = (writes || kind >= 2) && !(is_atomic && kind % 2 == 1);
    for (const Access& earlier : seen[kind]) {
      if (conflicts && !are_ordered(earlier, access)) {
        return earlier;
      }
    }
  }
  // One from an earlier workgroup stays, since nothing that comes later is ordered with it.
  Witnesses& own = seen[(writes ? 2 : 0) + (is_atomic ? 1 : 0)];
  if (own[0].site == Access::none || is_before_a_barrier(own[0], access)) {
    own = {access};
  } else if (!are_ordered(own[0], access)) {
    own[1] = access;
  }
  return std::nullopt;
}

}  // namespace billow::reference
