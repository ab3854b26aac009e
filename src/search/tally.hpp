#pragma once

/// What a stretch of text holds. Tallies join associatively, so a scan of them tells each lane the
/// line that it is on and where its findings go.

#include "billow/algorithms.hpp"

namespace billow::search {

inline constexpr u32 row_bytes = 32;

/// One bit for each byte of a row: where a match starts, and where a newline is.
BILLOW_STRUCT(Marks, (u32, starts), (u32, newlines));

/// The text's first line is the part before `second_line`, and its open line the part from
/// `open_line` on, which is after its last newline. `matching_lines` leaves out both.
BILLOW_STRUCT(Tally, (u32, starts), (u32, newlines), (u32, matching_lines), (u32, second_line),
              (u32, open_line), (u32, first_has_match), (u32, open_has_match));

inline Val<Tally> tally_of(const Val<u32>& row, const Val<Marks>& marks) {
  const auto& [starts, newlines] = marks;
  const Val<bool> has_newline = newlines != 0;
  const Val<u32> first_line = newlines ^ (newlines - 1);
  const Val<u32> open_line = 32 - clz(newlines);
  // In this sum, a start carries through the rest of its line and into the newline.
  const Val<u32> matching_ends = (((starts & ~newlines) + ~newlines) | starts) & newlines;
  return {{.starts = popcount(starts),
           .newlines = popcount(newlines),
           .matching_lines = popcount(matching_ends & ~first_line),
           .second_line = select(has_newline, row_bytes * row + popcount(first_line), 0),
           .open_line = select(has_newline, row_bytes * row + open_line, 0),
           .first_has_match = min(starts & first_line, 1),
           .open_has_match = convert<u32>(clz(starts) < clz(newlines))}};
}

inline Val<Tally> join(const Val<Tally>& earlier, const Val<Tally>& later) {
  const Val<u32> across = earlier.open_has_match | later.first_has_match;
  const Val<bool> has_begun = earlier.newlines != 0;
  const Val<bool> has_ended = later.newlines != 0;
  return {
      {earlier.starts + later.starts, earlier.newlines + later.newlines,
       earlier.matching_lines + later.matching_lines + select(has_begun && has_ended, across, 0),
       select(has_begun, earlier.second_line, later.second_line),
       max(earlier.open_line, later.open_line), select(has_begun, earlier.first_has_match, across),
       select(has_ended, later.open_has_match, across)}};
}

}  // namespace billow::search
