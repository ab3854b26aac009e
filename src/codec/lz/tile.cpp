/// A run is a sequence's literals, or its match. All bytes of a run lie equally far from their
/// sources, and that distance is the run's step. So a byte's place in the tile plus its run's step
/// is its source, which is one of three things:
///
///     below `far`   a cell of this tile
///     from `far` on that much more than the place of a literal
///     negative      so many bytes before the tile

#include "codec/lz/tile.hpp"

#include "parallel/workgroup.hpp"

namespace billow::codec {
namespace {

constexpr u32 most_cells_for_a_lane = 8;
/// The chains that a lane follows together.
constexpr std::size_t chains = 4;
/// The step of bytes that are not the job's, or that have no source.
constexpr u32 no_source = known;

Val<bool> is_below(const Val<u32>& source, i32 bound) {
  return bitcast<i32>(source) < bound;
}

}  // namespace

Tile::Tile(const Parameters<TileSources>& bindings, const JobOutput& output,
           const Val<u32>& position)
    : bindings_(bindings),
      bytes_(std::min(most_cells_for_a_lane * workgroup_size(), tile_bytes)),
      output_(output),
      has_many_frames_(output.outcome.size.frames != 0 &&
                       bindings.frames[output.job.first.frames].end < output.end),
      cells_("cells", bytes_),
      marks_("marks", bytes_ / 32),
      needs_history_("needs_history"),
      next_first_("next_first"),
      first_(output.job.first.sequences) {
  if_(position > output.begin, [&] {
    const Val<u32> first = output.job.first.sequences;
    first_ = parallel::workgroup_partition_point(
        first, first + output.outcome.size.sequences,
        [&](const Val<u32>& index) { return bindings.sequences[index].x <= position; });
  });
  if_(local_index() == 0, [&] { cells_[0] = no_source; });
  clear_marks();
  barrier();
}

std::vector<Val<u32>> Tile::places(u32 bytes) {
  std::vector<Val<u32>> own;
  for (u32 row = 0; row < bytes; row += workgroup_size()) {
    own.push_back(row + local_index());
  }
  return own;
}

void Tile::clear_marks() const {
  if_(local_index() < bytes_ / 32, [&] { marks_[local_index()] = 1; });
  if_(local_index() == 0, [&] { atomic_store(needs_history_, 0); });
}

void Tile::check_offset(const Sequence& sequence) const {
  Var<u32> floor = output_.begin;
  Var<u32> frame;
  if_(has_many_frames_, [&] {
    frame = output_.frame_at(bindings_.frames, sequence.match_begin);
    floor = output_.frame_begin(bindings_.frames, frame);
  });
  const Val<u32> inside = sequence.match_begin - floor;
  if_(sequence.match_begin != sequence.end && sequence.offset - 1 >= inside, [&] {
    atomic_store(needs_history_, 1);
    const Val<Setup> setup = bindings_.setup[0];
    const Val<History> history = select(frame == 0, setup.history, Val<History>{});
    const Val<u32> produced = select(history.bytes.high != 0, ~0U, history.bytes.low);
    const Val<u32> dictionary_bytes =
        select(has(output_.outcome.cursor.frame.flags, flag::no_dictionary), 0,
               setup.dictionary.end - setup.dictionary.begin);
    const Val<u32> back = sequence.offset - inside;
    const Ref<Verdict> verdict = bindings_.verdicts[output_.number];
    if_(sequence.offset == 0 || back > add_sat(produced, dictionary_bytes), [&] {
      note_fault(verdict, Stop::bad_offset, sequence.match_begin);
    }).else_([&] {
      if_(min(back, produced) > history.kept, [&] {
        note_fault(verdict, Stop::beyond_window, sequence.match_begin);
        atomic_max(verdict.reach, sequence.offset);
      });
    });
  });
}

/// Puts the steps of a sequence that starts at the place `begin` where each of its runs starts, and
/// at the start of each row of 32 that they reach.
void Tile::mark(const Val<u32>& position, const Sequence& sequence, const Val<u32>& begin) const {
  const Val<u32> end = min(sequence.end - position, bytes_);
  const Val<u32> match_begin = min(sub_sat(min(sequence.match_begin, output_.end), position), end);
  const Val<u32> literal_step = far + position + sequence.literal_bias;
  const Val<u32> match_step =
      select(bitcast<i32>(sequence.offset) > 0, 0 - sequence.offset, no_source);
  const auto mark_run = [&](const Val<u32>& from, const Val<u32>& to, const Val<u32>& step) {
    if_(from < to, [&] {
      cells_.unchecked(from) = step;
      atomic_or(marks_.unchecked(from >> 5), 1 << from);
    });
  };
  mark_run(begin, match_begin, literal_step);
  mark_run(match_begin, end, match_step);
  for_((begin | 31) + 1, end, 32, [&](const Val<u32>& place) {
    cells_.unchecked(place) = select(place < match_begin, literal_step, match_step);
  });
}

void Tile::mark_sequences(const Val<u32>& position) const {
  const Val<u32> last = output_.job.first.sequences + output_.outcome.size.sequences;
  parallel::share_out(first_, last + 1, [&](const Val<u32>& index) {
    const Sequence sequence = Sequence::unpack(bindings_.sequences.unchecked(index));
    const Val<u32> begin = select(index == first_, max(output_.begin, position),
                                  bindings_.sequences.unchecked(max(index, first_ + 1) - 1).x) -
                           position;
    break_if(begin > bytes_);
    mark(position, sequence, begin);
    check_offset(sequence);
    if_(sequence.end - position > bytes_, [&] {
      atomic_store(next_first_, index);
      break_();
    });
  });
}

Val<u32> Tile::source_at(const Val<u32>& place) const {
  const Val<u32> into_run = clz(marks_.unchecked(place >> 5) << ~local_index());
  return place + cells_.unchecked(place - into_run);
}

/// The cell of the byte `back` bytes before the job's part of a frame: in the window, or before
/// that in the dictionary.
Val<u32> Tile::cell_before_frame(const Val<u32>& frame, const Val<u32>& back) const {
  const Val<Setup> setup = bindings_.setup[0];
  const Val<History> history = select(frame == 0, setup.history, Val<History>{});
  const Val<u32> in_ring =
      history.ring_end - back + select(back > history.ring_end, 4 * bindings_.window.size(), 0);
  const Val<u32> in_dictionary = setup.dictionary.end - (back - history.kept);
  return select(back <= history.kept, cell_from_word(bindings_.window[in_ring >> 2], in_ring),
                cell_from_word(bindings_.context[in_dictionary >> 2], in_dictionary));
}

/// Settles the bytes that copy from before their frame's start in this job. They pass through their
/// cells, so that this rare code is there only once.
void Tile::take_from_history(const Val<u32>& position, std::vector<Var<u32>>& sources) const {
  const std::vector<Val<u32>> own = places(bytes_);
  for (std::size_t which = 0; which < own.size(); ++which) {
    cells_.unchecked(own[which]) = sources[which];
  }
  const Val<u32> last = min(position + bytes_, output_.end) - 1;
  const Val<u32> floor =
      output_.frame_begin(bindings_.frames, output_.frame_at(bindings_.frames, last));
  parallel::share_out(0, bytes_, [&](const Val<u32>& place) {
    const Val<u32> source = cells_.unchecked(place);
    const Val<u32> offset = place - source;
    if_(is_below(source, known) && offset > sub_sat(position + place, floor), [&] {
      const Val<u32> frame = output_.frame_at(bindings_.frames, position + place);
      const Val<u32> inside = position + place - output_.frame_begin(bindings_.frames, frame);
      if_(offset > inside,
          [&] { cells_.unchecked(place) = cell_before_frame(frame, offset - inside); });
    });
  });
  for (std::size_t which = 0; which < own.size(); ++which) {
    sources[which] = cells_.unchecked(own[which]);
  }
}

/// Turns sources into cells. Each load is apart from its use, so that all are in flight at once.
void Tile::gather(const Val<u32>& position, const EarlierBytes& earlier,
                  std::span<Var<u32>> sources) const {
  std::vector<Var<u32>> literals(sources.size());
  std::vector<Var<u32>> copies(sources.size());
  for (std::size_t which = 0; which < sources.size(); ++which) {
    const Val<u32> source = sources[which];
    if_(!is_below(source, far),
        [&] { literals[which] = bindings_.literals.unchecked((source - far) >> 2); });
    if_(is_below(source, 0), [&] { copies[which] = earlier.load(position + source); });
  }
  for (std::size_t which = 0; which < sources.size(); ++which) {
    const Val<u32> source = sources[which];
    const Val<u32> cell =
        earlier.gives_cells
            ? select(is_below(source, 0), copies[which], cell_from_word(literals[which], source))
            : cell_from_word(literals[which] | copies[which], source);
    sources[which] = select(source < far, source, cell);
  }
}

void Tile::follow(std::span<Var<u32>> cells, std::span<const Val<u32>> places) const {
  loop([&] {
    const Cells before(cells.begin(), cells.end());
    Var<u32> least = before[0];
    for (const Val<u32>& cell : before) {
      least = min(least, cell);
    }
    break_if(least >= known);
    for (std::size_t which = 0; which < cells.size(); ++which) {
      if_(before[which] < known,
          [&] { cells[which] = atomic_load(cells_.unchecked(before[which])); });
    }
    for (std::size_t which = 0; which < cells.size(); ++which) {
      atomic_store(cells_.unchecked(places[which]), cells[which]);
    }
  });
}

Cells Tile::resolve(const Val<u32>& position, const EarlierBytes& earlier) {
  mark_sequences(position);
  barrier();
  const std::vector<Val<u32>> own = places(bytes_);
  std::vector<Var<u32>> cells;
  cells.reserve(own.size());
  for (const Val<u32>& place : own) {
    cells.emplace_back(source_at(place));
  }
  const Val<bool> needs_history = needs_history_ != 0;
  first_ = next_first_;
  barrier();

  clear_marks();
  if_(needs_history, [&] { take_from_history(position, cells); });
  gather(position, earlier, cells);
  for (std::size_t which = 0; which < own.size(); ++which) {
    cells_.unchecked(own[which]) = cells[which];
  }
  barrier();
  for (std::size_t first = 0; first < own.size(); first += chains) {
    follow(std::span(cells).subspan(first, chains), std::span(own).subspan(first, chains));
  }
  return {cells.begin(), cells.end()};
}

}  // namespace billow::codec
