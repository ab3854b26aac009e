#include "codec/lz/rows.hpp"

namespace billow::codec {
namespace {

/// A shorter run is not worth leaving the rows for.
constexpr u32 long_run_bytes = 64;

}  // namespace

/// The bytes before the first whole word and after the last go to the first eight lanes.
void RowWriter::write_words(const Val<u32>& begin, const Val<u32>& end, const Load& byte_for,
                            const Load& word_for) const {
  const Val<u32> lane = subgroup_lane();
  const Val<u32> words_begin = min((begin + 3) & ~3U, end);
  const Val<u32> words_end = max(end & ~3U, words_begin);
  const Val<u32> odd_byte = select(lane < 4, begin + lane, words_end + lane - 4);
  if_(odd_byte < select(lane < 4, words_begin, end),
      [&] { output_.store8(odd_byte, byte_for(odd_byte)); });

  // Several loads are in flight before the first store.
  constexpr u32 at_once = 4;
  constexpr u32 row_bytes = 4 * row_lanes;
  const auto store = [&](const Val<u32>& position, const Val<u32>& word) {
    output_.words().unchecked(position >> 2) = word;
  };
  const Val<u32> rest = words_end - (words_end - words_begin) % (at_once * row_bytes);
  for_(words_begin + 4 * lane, rest, at_once * row_bytes, [&](const Val<u32>& position) {
    std::vector<Val<u32>> words;
    words.reserve(at_once);
    for (u32 row = 0; row < at_once; ++row) {
      words.push_back(word_for(position + row * row_bytes));
    }
    for (u32 row = 0; row < at_once; ++row) {
      store(position + row * row_bytes, words[row]);
    }
  });
  for_(rest + 4 * lane, words_end, row_bytes,
       [&](const Val<u32>& position) { store(position, word_for(position)); });
}

void RowWriter::copy_literals(const Val<u32>& begin, const Val<u32>& source,
                              const Val<u32>& count) const {
  write_words(
      begin, begin + count,
      [&](const Val<u32>& to) { return literals_.load8(to + source - begin); },
      [&](const Val<u32>& to) { return literals_.load32(to + source - begin); });
}

void RowWriter::clear(const Val<u32>& begin, const Val<u32>& end) const {
  const Load zero = [](const Val<u32>&) { return Val<u32>(0); };
  write_words(begin, end, zero, zero);
}

/// Writes the run of `sequence` that `position` is in, or some of it, if that is long. Returns the
/// position that it has reached.
Val<u32> RowWriter::write_long_run(const Sequence& sequence, const Val<u32>& position) const {
  Var<u32> reached = position;
  const auto copy = [&](const auto& from, const Val<u32>& shift, const Val<u32>& end) {
    if_(end - position >= long_run_bytes, [&] {
      write_words(
          position, end, [&](const Val<u32>& to) { return from.load8(to + shift); },
          [&](const Val<u32>& to) { return from.load32(to + shift); });
      reached = end;
    });
  };
  const auto fill = [&] {
    const Val<u32> word = output_.load8(position - 1) * 0x01010101;
    const Load same = [&](const Val<u32>&) { return word; };
    write_words(position, sequence.end, same, same);
    reached = sequence.end;
  };
  const auto copy_match = [&] {
    // A match that overlaps itself repeats, so any multiple of its offset that stays within what it
    // has covered will do. The largest lets the most be copied at once.
    const Val<u32> repeats = (position - sequence.match_begin) / sequence.offset + 1;
    const Val<u32> distance = repeats * sequence.offset;
    copy(output_, 0 - distance, position + min(sequence.end - position, distance));
  };
  if_(position < sequence.match_begin, [&] {
    copy(literals_, sequence.literal_bias, sequence.match_begin);
  }).else_([&] { if_(sequence.offset == 1, fill).else_(copy_match); });
  return reached;
}

/// `holder` is the lane whose sequence holds this lane's byte.
void RowWriter::write_row(const Sequence& own, const Val<u32>& holder, const Val<u32>& position,
                          const Val<u32>& end) const {
  const Val<u32> lane = subgroup_lane();
  const Val<u32> place = position + lane;
  const Val<bool> is_literal = place < subgroup_shuffle(own.match_begin, holder);
  const Val<u32> literal = place + subgroup_shuffle(own.literal_bias, holder);
  const Val<u32> offset = subgroup_shuffle(own.offset, holder);
  const Val<bool> is_inside = place < end;
  const Val<bool> is_from_row = is_inside && !is_literal && offset <= lane;
  Var<u32> literal_byte;
  Var<u32> copied_byte;
  if_(is_inside && is_literal, [&] { literal_byte = literals_.unchecked_load8(literal); });
  if_(is_inside && !is_literal && offset > lane,
      [&] { copied_byte = output_.unchecked_load8(place - offset); });
  Var<u32> byte = literal_byte | copied_byte;
  if_(subgroup_any(is_from_row), [&] {
    // Each round doubles the steps that a lane has taken towards one that loaded its byte.
    Var<u32> source = lane - select(is_from_row, offset, 0);
    for (u32 steps = 1; steps < row_lanes; steps *= 2) {
      source = subgroup_shuffle(source, source);
    }
    byte = subgroup_shuffle(byte, source);
  });
  if_(is_inside, [&] { output_.unchecked_store8(place, byte); });
}

void RowWriter::write(const Sequence& own, const Val<u32>& begin, const Val<u32>& end) const {
  // Each lane first copies one byte of its match, so that the device fetches all those lines of
  // memory at once, and not a few for each row.
  const Val<u32> source = own.match_begin - own.offset;
  if_(own.match_begin != own.end && source < begin,
      [&] { output_.unchecked_store8(own.match_begin, output_.unchecked_load8(source)); });
  subgroup_barrier();

  Var<u32> position = begin;
  Var<u32> ended;  // How many sequences have an `end` below `position`.
  const auto write_more = [&] {
    // One bit for each byte of the row that follows the end of a sequence.
    const Val<u32> end_in_row = own.end - position;
    const Val<u32> ends = subgroup_or(select(end_in_row < row_lanes, 1 << end_in_row, 0));
    if_(ends <= 1, [&] {
      const Sequence holder = Sequence::unpack(subgroup_shuffle(own.pack(), ended + ends));
      const Val<u32> reached = subgroup_shuffle(write_long_run(holder, position), 0);
      if_(reached != position, [&] {
        position = reached;
        ended = popcount(lanes_where(own.end < position));
        subgroup_barrier();
        continue_();
      });
    });
    write_row(own, (ended + popcount(ends << ~subgroup_lane())) % row_lanes, position, end);
    ended += popcount(ends);
    position += row_lanes;
    subgroup_barrier();
  };
  while_([&] { return position < end; }, write_more);
}

}  // namespace billow::codec
