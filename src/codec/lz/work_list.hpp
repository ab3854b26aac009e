#pragma once

/// The work list of a wave: a count, and then the slot of each span that exists.

#include "codec/lz/records.hpp"

namespace billow::codec {

inline constexpr u32 all_steps = ~u32{0};

inline void start_span(const InOut<SpanStart>& starts, const InOut<u32>& work, const Val<u32>& slot,
                       const Val<SpanStart>& start) {
  starts[slot] = start;
  work[1 + atomic_add(work[0], 1)] = slot;
}

}  // namespace billow::codec
