#pragma once

/// A span of a split job cannot write until the earlier spans have been measured. So its first pass
/// leaves notes of where each lane's tokens lie and what they produce, and its second pass writes
/// from those. So each token is read once to count it and once to write it, as in a job that is
/// not split.
///
/// Each step of the parse claims a page from an arena, and links it to the span's last one. No two
/// spans share a page, so a false start cannot spoil the notes of a true one:
///
///     | words claimed | link of span 0 | link of span 1 | ... | page | page | page | ...
///                                              |                ^  |            ^
///                                              '----------------'  '------------'
///
/// Once the arena is full, a step has no page, and the second pass counts its tokens again.

#include "codec/lz/records.hpp"

namespace billow::codec {

/// What one lane finds in its segment. `exit` is where the next token starts. A stop of `finished`
/// is the block's end, and after any other the exit is before the token that caused it.
BILLOW_STRUCT(ParsedSegment, (u32, exit), (Stop, stop), (OutputSizes, size));

/// What one step's lanes have found. Those past `last_lane`, which is uniform, mean nothing.
struct ParsedLanes {
  Val<bool> is_confirmed() const { return local_index() <= last_lane; }

  Var<u32> entry;  ///< Where this lane's first token starts.
  Var<ParsedSegment> segment;
  Var<u32> last_lane;
};

class SpanNotes {
 public:
  /// The words at the start of an arena, which must be zero before the first pass.
  static constexpr u64 head_words(u64 spans) { return 1 + spans; }
  /// The size of an arena for so many segments, with one spare word each for the pages' headers.
  static constexpr u64 arena_words(u64 spans, u64 segments) {
    return head_words(spans) + ((words_per_lane + 1) * segments);
  }

  /// For the span `number` of a wave that has `spans` spans in all.
  SpanNotes(const InOut<u32>& arena, const Val<u32>& number, const Val<u32>& spans)
      : arena_(arena), first_page_(1 + spans), link_(1 + number) {}

  /// Adds a page for the step that starts at the bit `position`, if that fits.
  void keep(const Val<u32>& position, const ParsedLanes& lanes);
  /// Returns whether that step has a page, and if so sets `lanes` from it. Steps must come in the
  /// order in which they were kept. `begin` is the first lane's entry.
  Val<bool> recall(const Val<u32>& position, const Val<u32>& begin, ParsedLanes& lanes);

 private:
  static constexpr u32 words_per_lane = 3;

  InOut<u32> arena_;
  Val<u32> first_page_;
  Var<u32> link_;  ///< The word that points to the next page, or zero once a page has not fitted.
};

}  // namespace billow::codec
