#pragma once

#include "codec/lz/span.hpp"

namespace billow::codec {

/// What one lane finds in its segment of a block. A stop of `finished` is the block's end, and
/// after any other the exit is before the token that caused it.
BILLOW_STRUCT(ParsedSegment, (u32, exit), (Stop, stop), (OutputSizes, size));

using CountTokens = std::function<Val<ParsedSegment>(const Val<u32>& entry, const Val<u32>& limit)>;
/// `before` is what the job has produced up to `entry`.
using WriteTokens = std::function<void(const Val<u32>& entry, const Val<u32>& limit,
                                       const Val<OutputSizes>& before)>;

/// Parses the tokens from `begin` up to `end` by lane speculation, as far as the lanes reach and
/// the job has room. It adds them to the span, writes them if this pass does, and returns how they
/// end.
Val<ParsedSegment> parse_segments(Span& span, const Val<u32>& begin, const Val<u32>& end,
                                  u32 segment, const CountTokens& count, const WriteTokens& write);

}  // namespace billow::codec
