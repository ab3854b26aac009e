#pragma once

#include "billow/kernel.hpp"

namespace billow::codec::zstd {

/// A span is cut once it has this much input, or is known to have this much output.
inline constexpr u32 span_input = 4 << 10;
inline constexpr u32 span_output = 32 << 10;

/// Finds the entropy tables, the repeat offsets and the content of a trained dictionary.
extern const Kernel read_dictionary;

/// Gives each job as much of the arena as its headers ask for, or defers it.
extern const Kernel claim_room;
/// Cuts jobs into spans. Headers tell where each span's literals and sequences go.
extern const Kernel split_spans;
/// Decodes a span's sequences. Unless it is its job's first, positions count from the span's own
/// start, and offsets may refer to the repeat offsets that it has yet to learn.
extern const Kernel decode_sequences;
extern const Kernel decode_literals;
/// Finds the repeat offsets at the end of each span.
extern const Kernel chain_repeats;
/// Puts the true positions and offsets into the sequences of later spans.
extern const Kernel rebase_spans;

}  // namespace billow::codec::zstd
