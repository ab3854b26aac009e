#pragma once

/// Parsing a block with all lanes of a workgroup, each of which takes one segment of its input.
/// parallel/speculate.hpp explains how a lane finds where its segment's first token starts.

#include "codec/lz/span.hpp"

namespace billow::codec {

/// Both take the tokens that start from `entry` up to `limit`.
using CountTokens = std::function<Val<ParsedSegment>(const Val<u32>& entry, const Val<u32>& limit)>;
/// `before` is what the job has produced up to `entry`.
using WriteTokens = std::function<void(const Val<u32>& entry, const Val<u32>& limit,
                                       const Val<OutputSizes>& before)>;

/// Parses the tokens from `begin` up to `end`, as far as the lanes' segments reach and the job has
/// room. It adds them to the span, writes them if this pass does, and returns the last segment.
/// `begin` stands for the span's cursor. Positions count bits or bytes, as `segment_length` does.
Val<ParsedSegment> parse_segments(Span& span, const Val<u32>& begin, const Val<u32>& end,
                                  u32 segment_length, const CountTokens& count,
                                  const WriteTokens& write);

}  // namespace billow::codec
