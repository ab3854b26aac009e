#include "codec/lz/notes.hpp"

#include "parallel/workgroup.hpp"

namespace billow::codec {
namespace {

/// A page has these words, and then three lists, each with a word for each lane: its exit, its
/// bytes of output, and its counts of literals and sequences.
enum Header : std::uint8_t { next_page, step_position, lane_count, last_stop, header_words };
enum List : std::uint8_t { exits, bytes, counts };

/// The two halves of a word of `counts`. A segment has at most a few hundred tokens.
constexpr Field literal_count{0, 16};
constexpr Field sequence_count{16, 16};

BILLOW_STRUCT(FoundPage, (u32, at), (u32, lanes), (Stop, stop));

/// The place of this lane's word in one of a page's lists.
Val<u32> word_in(const Val<u32>& page, const Val<u32>& lanes, List list) {
  return page + u32{header_words} + u32{list} * lanes + local_index();
}

}  // namespace

void SpanNotes::keep(const Val<u32>& position, const ParsedLanes& lanes) {
  // Counting one segment again is quicker than following a page.
  if_(lanes.last_lane != 0 && link_ != 0, [&] {
    const Val<u32> count = lanes.last_lane + 1;
    const Val<u32> words = u32{header_words} + words_per_lane * count;
    const Val<u32> page =
        first_page_ + parallel::on_one_lane<u32>([&] { return atomic_add(arena_[0], words); });
    const Val<bool> has_room = page + words <= arena_.size();
    if_(has_room && lanes.is_confirmed(), [&] {
      const Val<OutputSizes> size = lanes.segment.size;
      arena_[word_in(page, count, exits)] = lanes.segment.exit;
      arena_[word_in(page, count, bytes)] = size.bytes;
      arena_[word_in(page, count, counts)] =
          literal_count.holding(size.literals) | sequence_count.holding(size.sequences);
    });
    if_(has_room && local_index() == lanes.last_lane,
        [&] { arena_[page + u32{last_stop}] = convert<u32>(lanes.segment.stop); });
    if_(has_room && local_index() == 0, [&] {
      arena_[link_] = page;
      arena_[page + u32{next_page}] = 0;
      arena_[page + u32{step_position}] = position;
      arena_[page + u32{lane_count}] = count;
    });
    link_ = select(has_room, page + u32{next_page}, 0);
  });
}

Val<bool> SpanNotes::recall(const Val<u32>& position, const Val<u32>& begin, ParsedLanes& lanes) {
  const Val<FoundPage> page = parallel::on_one_lane<FoundPage>([&] {
    Var<FoundPage> found;
    const Val<u32> at = arena_[link_];
    if_(at != 0, [&] {
      found = Val<FoundPage>{{.at = select(arena_[at + u32{step_position}] == position, at, 0),
                              .lanes = arena_[at + u32{lane_count}],
                              .stop = convert<Stop>(Val<u32>(arena_[at + u32{last_stop}]))}};
    });
    return Val<FoundPage>(found);
  });
  if_(page.at != 0, [&] {
    link_ = page.at + u32{next_page};
    lanes.last_lane = page.lanes - 1;
    if_(lanes.is_confirmed(), [&] {
      const Val<u32> exit_word = word_in(page.at, page.lanes, exits);
      const Val<u32> packed = arena_[word_in(page.at, page.lanes, counts)];
      lanes.entry = select(local_index() == 0, begin, arena_[exit_word - 1]);
      lanes.segment = Val<ParsedSegment>{
          {.exit = arena_[exit_word],
           .stop = select(local_index() == lanes.last_lane, page.stop, Stop::running),
           .size = {{.bytes = arena_[word_in(page.at, page.lanes, bytes)],
                     .literals = literal_count.of(packed),
                     .sequences = sequence_count.of(packed)}}}};
    });
  });
  return page.at != 0;
}

}  // namespace billow::codec
