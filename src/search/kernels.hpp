#pragma once

/// A piece of text is searched a row of 32 bytes to a lane. Each row has a `Tally`, and a scan of
/// those tells each lane the line that it is on and where its findings go.

#include "billow/algorithms.hpp"
#include "search/trie.hpp"

namespace billow::search {

inline constexpr u32 row_bytes = 32;
inline constexpr u32 lanes = 256;

/// What some text holds. Its first line is the part before `second_line`, and its open line
/// the part from `open_line` on, which is after its last newline. `matching_lines` leaves out both.
BILLOW_STRUCT(Tally, (u32, matches), (u32, newlines), (u32, matching_lines), (u32, second_line),
              (u32, open_line), (u32, first_has_match), (u32, open_has_match));

/// One bit for each byte of a row: where a match starts, and where a newline is.
BILLOW_STRUCT(Marks, (u32, starts), (u32, newlines), (u32, matches));

/// `line` counts from zero in the piece.
BILLOW_STRUCT(PieceMatch, (u32, offset), (u32, line), (u32, pattern));
BILLOW_STRUCT(PieceLine, (u32, begin), (u32, end), (u32, line));

const Operator<Tally>& join_tallies();

/// Marks the matches that start in the first `owned` of `size` bytes, counts those of each pattern,
/// and leaves a tally for each workgroup.
extern const Kernel mark_rows;
/// Given the scan of those tallies, each writes as many findings as fit, from number `first` on.
/// The lines are those that `matching_lines` counts.
extern const Kernel list_matches;
extern const Kernel list_lines;
/// Joins the text of some lines, given the scan of their lengths.
extern const Kernel gather_lines;

}  // namespace billow::search
