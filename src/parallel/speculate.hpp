#pragma once

/// Lane speculation: a workgroup parses a serial code in parallel (Weissenberger and Schmidt,
/// "Massively Parallel Huffman Decoding on GPUs").
///
/// Each lane parses one segment from a guessed entry, and hands its exit to the next lane. Lanes
/// whose entry changed parse again, until none does. Prefix codes and LZ4 tokens fall into step
/// soon after a wrong start, so that takes a few rounds; at worst it takes one a lane, and is still
/// exact.

#include "parallel/workgroup.hpp"

namespace billow::parallel {

template <class Stretch>
struct Speculation {
  Val<u32> entry;        ///< Where this lane's first token starts.
  Val<Stretch> stretch;  ///< What the parse of its segment gave from there.
  Val<u32> last_lane;  ///< Uniform. Later lanes lie past a stop or past the end, and mean nothing.
  Val<u32> rounds;     ///< Uniform.

  Val<bool> is_confirmed() const { return local_index() <= last_lane; }
};

/// Parses the tokens that start from `begin` up to `end`, or as many as the lanes cover.
///
/// `parse(entry, limit)` reads each token that starts before `limit`, has no side effect, and must
/// end on any input. It returns a `Stretch`: a struct with the position `exit`, a `stop` that is
/// zero unless the parse cannot go on, and whatever else the caller counts.
///
/// `first_guess(start, limit)` gives a segment's likely entry. For the first lane it must be
/// `start`; for the others it changes only the time.
template <class Stretch, class Parse, class Guess>
Speculation<Stretch> speculate_from(const Val<u32>& begin, const Val<u32>& end,
                                    const Val<u32>& segment, const Parse& parse,
                                    const Guess& first_guess) {
  const Val<u32> lane = local_index();
  const Val<u32> last_in_range = min(sub_sat(end, begin + 1) / segment, workgroup_size() - 1);
  const Val<u32> limit = min(begin + (lane + 1) * segment, end);
  const SharedArray<u32> exits("exits", workgroup_size());
  Var<u32> entry = first_guess(begin + lane * segment, limit);
  Var<bool> is_stale = true;
  Var<Stretch> stretch;
  Var<u32> last_lane;
  Var<u32> rounds;
  loop([&] {
    if_(is_stale && lane <= last_in_range, [&] { stretch = parse(Val<u32>(entry), limit); });
    const Val<bool> is_last = stretch.stop != decltype(Stretch::stop){} || lane >= last_in_range;
    exits[lane] = select(is_last, none, stretch.exit);
    barrier();
    const Val<u32> handed = exits[lane - 1];
    const Val<u32> guess = select(lane == 0 || handed == none, entry, handed);

    // All lanes before the first one with a new entry are right, and so is a stop among them.
    const Val<u32> first =
        workgroup_min(select(guess != entry, 2 * lane, select(is_last, 2 * lane + 1, none)));
    last_lane = first >> 1;
    rounds += 1;
    break_if((first & 1) != 0);

    // No later token starts before the last exit that is right, which skips a long one at once. An
    // exit that is far off and not yet known to be right is ignored: a false one would be handed on
    // from lane to lane, and each lane that it passed would cost a round.
    const Val<u32> likely = select(guess > limit + 4 * segment, entry, guess);
    const Val<u32> better = select(lane <= last_lane, guess, max(likely, exits[last_lane - 1]));
    is_stale = better != entry;
    entry = better;
    barrier();
  });
  return {entry, stretch, last_lane, rounds};
}

/// The same, where a lane's first guess is the start of its segment.
template <class Stretch, class Parse>
Speculation<Stretch> speculate(const Val<u32>& begin, const Val<u32>& end, const Val<u32>& segment,
                               const Parse& parse) {
  return speculate_from<Stretch>(begin, end, segment, parse,
                                 [](const Val<u32>& start, const Val<u32>&) { return start; });
}

}  // namespace billow::parallel
