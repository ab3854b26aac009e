#pragma once

/// The work list of a wave: a count, and then the number of each span that exists.

#include "codec/lz/records.hpp"

namespace billow::codec {

inline constexpr u32 all_steps = ~u32{0};

/// One lane that passes over a job to split it takes a fraction of a second for this many steps.
inline constexpr u32 max_split_steps = 1 << 18;

inline void list_span(const InOut<u32>& work, const Val<u32>& span) {
  work[1 + atomic_add(work[0], 1)] = span;
}

/// Starts a span that runs until it reaches another.
inline void start_span(const InOut<SpanStart>& starts, const InOut<u32>& work, const Val<u32>& span,
                       const Val<u32>& job, const Val<Cursor>& cursor) {
  starts[span] = Val<SpanStart>{{.job = job, .cursor = cursor, .steps = all_steps}};
  list_span(work, span);
}

}  // namespace billow::codec
