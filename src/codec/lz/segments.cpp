#include "codec/lz/segments.hpp"

#include "parallel/speculate.hpp"
#include "parallel/workgroup.hpp"

namespace billow::codec {
namespace {

/// A hint is how far a lane's entry lies into its segment, below a mark of where the step began.
constexpr Field hint_mark{16, 16};

}  // namespace

Val<ParsedSegment> parse_segments(Span& span, const Val<u32>& begin, const Val<u32>& end,
                                  const Segment& segment, const CountTokens& count,
                                  const WriteTokens& write) {
  const Val<u32> into_job = (span.cursor.at - span.job.input_begin) * segment.units_per_byte;
  const Ref<u32> hint = span.bindings.notes[span.job.first_span * span.sections.segments +
                                            into_job / segment.length + local_index()];
  const Val<bool> has_hints = span.job.spans > 1 && !span.guesses && local_index() != 0;
  // A false start may leave hints in the same places. Those would be worse than none.
  const Val<u32> mark = hint_mark.holding(low_bits(bit_position(span.cursor), hint_mark.bits));
  const auto lanes = parallel::speculate_from<ParsedSegment>(
      begin, end, segment.length, count, [&](const Val<u32>& start, const Val<u32>& /*limit*/) {
        Var<u32> found;
        if_(has_hints && !span.measures, [&] { found = atomic_load(hint) ^ mark; });
        return start + select(hint_mark.of(found) == 0, found, 0);
      });
  if_(has_hints && span.measures && lanes.is_confirmed(), [&] {
    const Val<u32> skipped = lanes.entry - (begin + local_index() * segment.length);
    atomic_store(hint, mark | min(skipped, (1U << hint_mark.first) - 1));
  });

  const Val<OutputSizes> own = select(lanes.is_confirmed(), lanes.stretch.size, Val<OutputSizes>{});
  const Scanned<OutputSizes> scanned = workgroup_scan(own, saturating_plus);
  const Val<OutputSizes> before = span.done;
  const Val<OutputSizes> through = saturating_plus(before, scanned.inclusive);
  const Val<bool> has_room = fits(through, span.job.room);
  if_(span.writes && lanes.is_confirmed() && has_room,
      [&] { write(lanes.entry, lanes.limit, difference(through, own)); });

  Var<ParsedSegment> last = parallel::broadcast(lanes.stretch, lanes.last_lane);
  span.done = saturating_plus(before, scanned.total);
  if_(!fits(span.done, span.job.room), [&] {
    const Val<u32> first_without = parallel::first_lane(!has_room);
    span.done =
        select(first_without == 0, before, parallel::broadcast(through, sub_sat(first_without, 1)));
    last.exit = parallel::broadcast(lanes.entry, first_without);
    last.stop = Stop::needs_room;
  });
  span.keep_step();
  span.spend(lanes.rounds * effort::round);
  return last;
}

}  // namespace billow::codec
