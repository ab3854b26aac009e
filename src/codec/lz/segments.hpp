#pragma once

/// Parsing a block with all lanes of a workgroup, each of which takes one segment of its input.
/// parallel/speculate.hpp explains how a lane finds where its segment's first token starts.
///
/// A job with many spans is parsed once to measure it and again to write. The first pass leaves
/// each lane's entry in the `notes`, as a hint with which the second needs only one round.

#include "codec/lz/span.hpp"

namespace billow::codec {

/// What one lane finds in its segment. `exit` is where the next token starts. A stop of `finished`
/// is the block's end, and after any other the exit is before the token that caused it.
BILLOW_STRUCT(ParsedSegment, (u32, exit), (Stop, stop), (OutputSizes, size));

/// The length of a lane's segment, in units of which a byte has 1 or 8.
struct Segment {
  u32 length = 0;
  u32 units_per_byte = 1;
};

/// Both take the tokens that start from `entry` up to `limit`.
using CountTokens = std::function<Val<ParsedSegment>(const Val<u32>& entry, const Val<u32>& limit)>;
/// `before` is what the job has produced up to `entry`.
using WriteTokens = std::function<void(const Val<u32>& entry, const Val<u32>& limit,
                                       const Val<OutputSizes>& before)>;

/// Parses the tokens from `begin` up to `end`, as far as the lanes' segments reach and the job has
/// room. It adds them to the span, writes them if this pass does, and returns the last segment.
/// `begin` stands for the span's cursor. Positions count bits or bytes, as `segment` does.
Val<ParsedSegment> parse_segments(Span& span, const Val<u32>& begin, const Val<u32>& end,
                                  const Segment& segment, const CountTokens& count,
                                  const WriteTokens& write);

}  // namespace billow::codec
