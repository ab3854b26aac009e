#include "codec/lz/segments.hpp"

#include "parallel/speculate.hpp"
#include "parallel/workgroup.hpp"

namespace billow::codec {
namespace {

/// Finds each lane's tokens, unless the span's first pass has left a note of them.
void find_tokens(Span& span, const Val<u32>& begin, const Val<u32>& end, u32 segment_length,
                 const CountTokens& count, ParsedLanes& lanes) {
  const Val<u32> position = bit_position(span.cursor);
  Var<bool> is_noted;
  if_(span.uses_notes && !span.measures,
      [&] { is_noted = span.notes.recall(position, begin, lanes); });
  if_(!is_noted, [&] {
    const auto found = parallel::speculate<ParsedSegment>(begin, end, segment_length, count);
    lanes.entry = found.entry;
    lanes.segment = found.stretch;
    lanes.last_lane = found.last_lane;
    span.spend(found.rounds * effort::round);
  });
  if_(span.uses_notes && span.measures, [&] { span.notes.keep(position, lanes); });
}

}  // namespace

Val<ParsedSegment> parse_segments(Span& span, const Val<u32>& begin, const Val<u32>& end,
                                  u32 segment_length, const CountTokens& count,
                                  const WriteTokens& write) {
  ParsedLanes lanes;
  find_tokens(span, begin, end, segment_length, count, lanes);
  const Val<OutputSizes> own =
      select(lanes.is_confirmed(), Val<OutputSizes>(lanes.segment.size), Val<OutputSizes>{});
  const Scanned<OutputSizes> scanned = workgroup_scan(own, saturating_plus);
  const Val<OutputSizes> before = span.done;
  const Val<OutputSizes> through = saturating_plus(before, scanned.inclusive);
  const Val<bool> has_room = fits(through, span.job.room);
  if_(span.writes && lanes.is_confirmed() && has_room,
      [&] { write(lanes.entry, lanes.segment.exit, difference(through, own)); });

  Var<ParsedSegment> last = parallel::broadcast(Val<ParsedSegment>(lanes.segment), lanes.last_lane);
  span.done = saturating_plus(before, scanned.total);
  if_(!fits(span.done, span.job.room), [&] {
    const Val<u32> first_without = parallel::first_lane(!has_room);
    span.done =
        select(first_without == 0, before, parallel::broadcast(through, sub_sat(first_without, 1)));
    last.exit = parallel::broadcast(Val<u32>(lanes.entry), first_without);
    last.stop = Stop::needs_room;
  });
  span.keep_step();
  return last;
}

}  // namespace billow::codec
