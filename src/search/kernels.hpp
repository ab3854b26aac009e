#pragma once

/// A piece of text is searched in rows of 32 bytes. First a filter rules out the rows in which no
/// pattern starts. Then each lane takes a segment of rows, and runs the automaton backwards over
/// those that are left:
///
///     rows          | . | ? | . | ? | . | ? | . | . |     ? passed the filter
///     segments      |    lane 0     |    lane 1     |
///     lane 0 reads      <---------------+                 from one longest pattern further on
///
/// A segment is no shorter than the longest pattern, so at most two lanes read any byte.

#include "search/automaton.hpp"
#include "search/tally.hpp"

namespace billow::search {

inline constexpr u32 lanes = 256;
inline constexpr u32 filter_words = 1024;

/// The factors hash as many of a place's first eight bytes as every pattern has.
BILLOW_STRUCT(Shape, (u32, ignores_case), (u32, first_factor), (u32, second_factor),
              (u32, table_steps), (u32, overlap_rows), (u32, segment_rows));

/// The word of the filter for a place that starts with these two words, and the two bits in it,
/// modulo 32, that must be set. It serves the host and the device alike.
auto filter_bits(const auto& shape, const auto& first, const auto& second) {
  const auto hash = (first * shape.first_factor) + (second * shape.second_factor);
  return std::array{hash >> 22, hash >> 17, hash >> 12};
}

/// The longest output that starts at `offset`. `line` counts from zero in the piece.
BILLOW_STRUCT(PieceMatch, (u32, offset), (u32, line), (u32, output));
BILLOW_STRUCT(PieceLine, (u32, begin), (u32, end), (u32, line));

/// Writes two ranges of bytes, one after the other, and zeros up to a whole vector.
BILLOW_ARGUMENTS(Append, (In<u32>, head), (Val<u32>, head_begin), (Val<u32>, head_size),
                 (In<u32>, tail), (Val<u32>, tail_begin), (Val<u32>, tail_size),
                 (Out<Vec4<u32>>, joined));
const TypedKernel<Append>& append_text();

/// Matches start in the first `owned` of its `size` bytes.
BILLOW_ARGUMENTS(Text, (In<Vec4<u32>>, vectors), (Val<u32>, size), (Val<u32>, owned));

/// Marks the newlines, and sets `starts` to 1 in each row that passes the filter.
BILLOW_ARGUMENTS(Skim, (Uniform<Shape>, shape), (In<u32>, filter), (Text, text),
                 (Out<Marks>, rows));
const TypedKernel<Skim>& skim_rows();

/// Marks the starts of matches, counts the longest output at each, and leaves a tally for each
/// workgroup.
BILLOW_ARGUMENTS(Mark, (Uniform<Shape>, shape), (In<Step>, steps), (Text, text),
                 (InOut<Marks>, rows), (Out<Tally>, tallies), (InOut<u32>, counts));
const TypedKernel<Mark>& mark_rows();

/// With the scan of those tallies, the next two write as many findings as fit, from number `first`
/// on. The lines are those that `matching_lines` counts.
BILLOW_ARGUMENTS(Marked, (Uniform<Shape>, shape), (In<Marks>, rows), (In<Tally>, tallies),
                 (Val<u32>, first));
BILLOW_ARGUMENTS(ListMatches, (Marked, marked), (In<Step>, steps), (Text, text),
                 (Out<PieceMatch>, found));
const TypedKernel<ListMatches>& list_matches();
BILLOW_ARGUMENTS(ListLines, (Marked, marked), (Out<PieceLine>, found), (Out<u32>, lengths));
const TypedKernel<ListLines>& list_lines();

/// Joins the text of some lines, given the scan of their lengths.
BILLOW_ARGUMENTS(GatherLines, (In<u32>, text), (In<PieceLine>, found), (In<u32>, ends),
                 (Out<u32>, joined));
const TypedKernel<GatherLines>& gather_lines();

}  // namespace billow::search
