#include "codec/lz/tile.hpp"

#include "codec/bits/field.hpp"
#include "parallel/workgroup.hpp"

namespace billow::codec {
namespace {

constexpr u32 rows = tile_bytes / 32;
/// The loads that a lane has in flight at once.
constexpr u32 batch = 4;

/// How far back the byte at `position` of a match copies from. In a match that overlaps itself it
/// is the whole way to the first period, so that a run makes no chain.
Val<u32> distance_of(const Sequence& sequence, const Val<u32>& position) {
  const Val<u32> offset = max(sequence.offset, 1);
  const Val<u32> into = position - sequence.match_begin;
  Var<u32> distance = offset;
  if_(position >= sequence.match_begin && into >= offset,
      [&] { distance += into - into % offset; });
  return distance;
}

}  // namespace

Tile::Tile(const TileBindings& bindings, const JobOutput& output, const Val<u32>& position)
    : bindings_(bindings),
      output_(output),
      setup_(bindings.setup[0]),
      dictionary_bytes_(select(has(output.outcome.cursor.frame.flags, flag::no_dictionary), 0,
                               setup_.dictionary.end - setup_.dictionary.begin)),
      cells_("cells", tile_bytes),
      begins_("begins", rows),
      holders_("holders", rows + 1),
      needs_history_("needs_history"),
      first_(output.job.first.sequences) {
  if_(position > output.begin, [&] {
    first_ = parallel::partition_point(
        first_, first_ + output.outcome.size.sequences,
        [&](const Val<u32>& index) { return bindings.sequences[index].x <= position; });
  });
  clear_marks();
  barrier();
}

void Tile::clear_marks() const {
  if_(local_index() < rows, [&] { begins_[local_index()] = 0; });
  if_(local_index() == 0, [&] { atomic_store(needs_history_, 0); });
}

void Tile::check_offset(const Sequence& sequence) const {
  Var<u32> floor = output_.begin;
  Var<u32> frame;
  if_(output_.outcome.size.frames != 0 &&
          bindings_.frames[output_.job.first.frames].end < output_.end,
      [&] {
        frame = output_.frame_at(bindings_.frames, sequence.match_begin);
        floor = output_.frame_begin(bindings_.frames, frame);
      });
  const Val<u32> inside = sequence.match_begin - floor;
  if_(sequence.match_begin != sequence.end && sequence.offset - 1 >= inside, [&] {
    atomic_store(needs_history_, 1);
    const Val<History> history = select(frame == 0, setup_.history, Val<History>{});
    const Val<u32> produced = select(history.bytes.high != 0, ~0U, history.bytes.low);
    const Val<u32> back = sequence.offset - inside;
    const Ref<Verdict> verdict = bindings_.verdicts[output_.number];
    if_(sequence.offset == 0 || back > add_sat(produced, dictionary_bytes_), [&] {
      note_fault(verdict, Stop::bad_offset, sequence.match_begin);
    }).else_([&] {
      if_(min(back, produced) > history.kept, [&] {
        note_fault(verdict, Stop::beyond_window, sequence.match_begin);
        atomic_max(verdict.reach, sequence.offset);
      });
    });
  });
}

void Tile::mark_sequences(const Val<u32>& position) {
  const Val<u32> last = output_.job.first.sequences + output_.outcome.size.sequences;
  parallel::share_out(first_, last + 1, [&](const Val<u32>& index) {
    const Sequence sequence = Sequence::unpack(bindings_.sequences.unchecked(index));
    const Val<u32> begin = select(
        index == first_, 0, bindings_.sequences.unchecked(max(index, first_ + 1) - 1).x - position);
    break_if(begin > tile_bytes);
    if_((begin & 31) != 0, [&] { atomic_or(begins_.unchecked(begin >> 5), 1 << begin); });
    const Val<u32> end = min(sequence.end - position, tile_bytes + 1);
    for_((begin + 31) >> 5, (end + 31) >> 5,
         [&](const Val<u32>& row) { holders_.unchecked(row) = index; });
    check_offset(sequence);
  });
}

Sequence Tile::sequence_at(const Val<u32>& place) const {
  const Val<u32> later = popcount(begins_.unchecked(place >> 5) << ~place);
  return Sequence::unpack(bindings_.sequences.unchecked(holders_.unchecked(place >> 5) + later));
}

/// Bytes that copy from before the job's output get a cell of no meaning.
void Tile::fill_cells(const Val<u32>& position, const Val<u32>& first_place,
                      const EarlierBytes& earlier) const {
  struct Byte {
    Val<u32> place;
    Val<bool> is_literal;
    Val<bool> is_match;
    Val<bool> is_earlier;
    Val<u32> source;
  };
  std::vector<Sequence> sequences;
  sequences.reserve(batch);
  for (u32 step = 0; step < batch; ++step) {
    sequences.push_back(sequence_at(first_place + step * workgroup_size()));
  }
  std::vector<Byte> bytes;
  for (u32 step = 0; step < batch; ++step) {
    const Sequence& sequence = sequences[step];
    const Val<u32> place = first_place + step * workgroup_size();
    const Val<u32> at = position + place;
    const Val<u32> distance = distance_of(sequence, at);
    const Val<bool> is_ours = at - output_.begin < output_.outcome.size.bytes;
    const Val<bool> is_literal = is_ours && at < sequence.match_begin;
    const Val<bool> is_match = at >= sequence.match_begin && distance <= at - output_.begin;
    bytes.push_back({place, is_literal, is_match, is_match && distance > place,
                     select(is_literal, at + sequence.literal_bias, at - distance)});
  }
  std::vector<Var<u32>> literals(batch);
  std::vector<Var<u32>> loaded(batch);
  for (u32 step = 0; step < batch; ++step) {
    const Byte& byte = bytes[step];
    if_(byte.is_literal, [&] { literals[step] = bindings_.literals.unchecked(byte.source >> 2); });
    if_(byte.is_earlier, [&] { loaded[step] = earlier.load(byte.source); });
  }
  for (u32 step = 0; step < batch; ++step) {
    const Byte& byte = bytes[step];
    const Val<u32> literal = known | (literals[step] >> (8 * byte.source));
    cells_.unchecked(byte.place) =
        select(!byte.is_match, literal,
               select(byte.is_earlier, earlier.cell(loaded[step], byte.source), byte.source));
  }
}

/// The byte `back` bytes before the job's part of a frame: in the window, or before that in the
/// dictionary.
Val<u32> Tile::byte_before_frame(const Val<u32>& frame, const Val<u32>& back) const {
  const Val<History> history = select(frame == 0, setup_.history, Val<History>{});
  // The window is a ring, whose size is a power of two.
  const Val<u32> in_ring = (history.bytes.low - back) & (4 * bindings_.window.size() - 1);
  return select(back <= history.kept, Bytes(bindings_.window).load8(in_ring),
                Bytes(bindings_.context).load8(setup_.dictionary.end - (back - history.kept)));
}

/// Corrects the cells of bytes that copy from before their frame's start in this job.
void Tile::fill_from_history(const Val<u32>& position, const Val<u32>& floor) const {
  parallel::share_out(0, min(output_.end - position, tile_bytes), [&](const Val<u32>& place) {
    const Sequence sequence = sequence_at(place);
    const Val<u32> at = position + place;
    const Val<u32> distance = distance_of(sequence, at);
    if_(at >= sequence.match_begin && distance > sub_sat(at, floor), [&] {
      const Val<u32> frame = output_.frame_at(bindings_.frames, at);
      const Val<u32> inside = at - output_.frame_begin(bindings_.frames, frame);
      if_(distance > inside,
          [&] { cells_.unchecked(place) = known | byte_before_frame(frame, distance - inside); });
    });
  });
}

void Tile::expand(const Val<u32>& position, const EarlierBytes& earlier) {
  mark_sequences(position);
  barrier();
  for_(0, tile_bytes, batch * workgroup_size(),
       [&](const Val<u32>& row) { fill_cells(position, row + local_index(), earlier); });
  if_(needs_history_ != 0, [&] {
    const Val<u32> last = min(position + tile_bytes, output_.end) - 1;
    fill_from_history(
        position, output_.frame_begin(bindings_.frames, output_.frame_at(bindings_.frames, last)));
  });
  first_ = holders_[rows];
  barrier();
  clear_marks();
}

std::vector<Val<u32>> Tile::follow(const Val<u32>& position,
                                   const std::vector<Val<u32>>& places) const {
  std::vector<Var<u32>> cells;
  cells.reserve(places.size());
  for (const Val<u32>& place : places) {
    cells.emplace_back(atomic_load(cells_.unchecked(place)));
  }
  const auto is_inside = [&](const Val<u32>& cell) { return cell - position < tile_bytes; };
  loop([&] {
    Var<bool> any;
    for (const Var<u32>& cell : cells) {
      any = any || is_inside(cell);
    }
    break_if(!any);
    for (std::size_t which = 0; which < cells.size(); ++which) {
      if_(is_inside(cells[which]), [&] {
        cells[which] = atomic_load(cells_.unchecked(cells[which] - position));
        atomic_store(cells_.unchecked(places[which]), cells[which]);
      });
    }
  });
  return {cells.begin(), cells.end()};
}

}  // namespace billow::codec
