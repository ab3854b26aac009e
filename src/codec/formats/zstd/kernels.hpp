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
/// Puts the longest spans first. Those that share a workgroup then end together, and none is left
/// running alone at the end.
extern const Kernel order_spans;
/// Finds what each span produces, with no scratch.
extern const Kernel measure_spans;
extern const Kernel decode_literals;
/// The same with more lanes, which is quicker for each span and slower for very many.
extern const Kernel decode_literals_wide;
/// Leaves each sequence's `States` in its place.
extern const Kernel walk_states;
/// Turns those into sequences. Unless a span is its job's first, positions count from its own
/// start, and offsets may refer to the repeat offsets that it has yet to learn.
extern const Kernel write_sequences;
/// Finds the repeat offsets at the end of each span.
extern const Kernel chain_repeats;
/// Puts the true positions and offsets into the sequences of later spans.
extern const Kernel rebase_spans;

}  // namespace billow::codec::zstd
