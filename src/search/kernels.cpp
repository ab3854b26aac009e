#include "search/kernels.hpp"

#include "parallel/search.hpp"
#include "parallel/workgroup.hpp"

namespace billow::search {
namespace {

/// So many patterns are counted in workgroup memory first.
constexpr u32 near_patterns = 256;

constexpr u32 in_each_byte(u32 byte) {
  return byte * 0x01010101;
}

/// Makes the ASCII letters among four bytes small, if case is ignored.
Val<u32> fold(const Val<TrieShape>& shape, const Val<u32>& word) {
  const Val<u32> low = word & in_each_byte(0x7F);
  const Val<u32> capitals = (low + in_each_byte(0x80 - 'A')) & ~(low + in_each_byte(0x7F - 'Z')) &
                            ~word & in_each_byte(0x80);
  return word | capitals * shape.ignores_case >> 2;
}

/// One bit for each of four bytes.
Val<u32> newlines_in(const Val<u32>& word) {
  const Val<u32> other = word ^ in_each_byte('\n');
  const Val<u32> tops =
      ~(((other & in_each_byte(0x7F)) + in_each_byte(0x7F)) | other) & in_each_byte(0x80);
  return tops * 0x00204081 >> 28;
}

Val<u32> lowest_bits(const Val<u32>& count) {
  return extract_bits(~0U, 0, count);
}

/// Calls `visit` with the place of each bit that is set, from the lowest up.
void each_bit(const Val<u32>& bits, const std::function<void(const Val<u32>&)>& visit) {
  Var<u32> left = bits;
  while_([&] { return left != 0; },
         [&] {
           visit(ctz(left));
           left &= left - 1;
         });
}

/// Calls `on_match` for each pattern that starts at `position` and ends within `size`.
void walk(const Val<TrieShape>& shape, const In<Edge>& edges, const Val<u32>& position,
          const Val<u32>& size, const In<u32>& text,
          const std::function<void(const Val<u32>& pattern)>& on_match) {
  Var<u32> state = root;
  Var<u32> pattern = shape.empty_pattern;
  for_(position, size + 1, [&](const Val<u32>& at) {
    if_(pattern != no_pattern, [&] { on_match(pattern); });
    break_if(at == size);
    const Val<u32> key = key_of(state, fold(shape, Bytes(text).load8(at)));
    state = scramble(key) >> shape.slot_shift;
    Var<Edge> edge = edges.unchecked(state);
    while_([&] { return edge.x != key && edge.x != 0; },
           [&] {
             state = (state + 1) & (edges.size() - 1);
             edge = edges.unchecked(state);
           });
    break_if(edge.x == 0);
    pattern = edge.y;
  });
}

Val<Tally> join(const Val<Tally>& earlier, const Val<Tally>& later) {
  const Val<u32> across = earlier.open_has_match | later.first_has_match;
  const Val<bool> has_begun = earlier.newlines != 0;
  const Val<bool> has_ended = later.newlines != 0;
  return {
      {earlier.matches + later.matches, earlier.newlines + later.newlines,
       earlier.matching_lines + later.matching_lines + select(has_begun && has_ended, across, 0),
       select(has_begun, earlier.second_line, later.second_line),
       max(earlier.open_line, later.open_line), select(has_begun, earlier.first_has_match, across),
       select(has_ended, later.open_has_match, across)}};
}

/// The tally of a row's bytes from `begin` to `end`, of which only the last may be a newline.
Val<Tally> tally_of_part(const Val<Marks>& marks, const Val<u32>& begin, const Val<u32>& end) {
  const Val<u32> part = lowest_bits(end) & ~lowest_bits(begin);
  const Val<u32> has_match = min(marks.starts & part, 1);
  const Val<bool> ends_line = (marks.newlines & part) != 0;
  const Val<u32> next_line = select(ends_line, row_bytes * global_index() + end, 0);
  return {{.newlines = convert<u32>(ends_line),
           .second_line = next_line,
           .open_line = next_line,
           .first_has_match = has_match,
           .open_has_match = select(ends_line, 0, has_match)}};
}

using OnLine = std::function<void(const Val<Tally>& before, const Val<Tally>& through)>;

/// Adds a row to `start`, line by line.
Val<Tally> tally_row(
    const Val<Tally>& start, const Val<Marks>& marks,
    const OnLine& on_line = [](const auto&...) {}) {
  Var<Tally> so_far = start;
  Var<u32> begin;
  each_bit(marks.newlines, [&](const Val<u32>& bit) {
    const Val<Tally> through = join(so_far, tally_of_part(marks, begin, bit + 1));
    on_line(so_far, through);
    so_far = through;
    begin = bit + 1;
  });
  so_far.matches += marks.matches;
  return join(so_far, tally_of_part(marks, begin, row_bytes));
}

/// The places of a row that pass the filter, and its newlines.
Val<Marks> skim(const Val<TrieShape>& shape, const Array<u32>& filter, const In<Vec4<u32>>& text) {
  std::vector<Val<u32>> words;
  for (u32 part = 0; part < 3; ++part) {
    const Val<Vec4<u32>> four = text[2 * global_index() + part];
    for (const Val<u32>& word : {four.x, four.y, four.z, four.w}) {
      words.push_back(fold(shape, word));
    }
  }
  Var<Marks> marks;
  for (u32 place = 0; place < row_bytes; ++place) {
    const Val<u32> prefix = funnel_shr(words[place / 4], words[(place / 4) + 1], 8 * place);
    const Val<u32> bit = filter_bit(prefix & shape.prefix_mask);
    marks.starts = funnel_shr(marks.starts, filter.unchecked(bit >> 5) >> bit, 1);
    if (place % 4 == 0) {
      marks.newlines |= newlines_in(words[place / 4]) << place;
    }
  }
  return marks;
}

void mark(Val<u32> owned, Val<u32> size, Uniform<TrieShape> shape, In<u32> filter, In<Edge> edges,
          In<Vec4<u32>> vectors, In<u32> text, Out<Marks> rows, Out<Tally> tallies,
          InOut<u32> counts) {
  const SharedArray<u32> near_filter("near_filter", filter_words);
  const SharedArray<u32> near_counts("near_counts", near_patterns);
  parallel::share_out(0, filter_words,
                      [&](const Val<u32>& word) { near_filter[word] = filter[word]; });
  near_counts[local_index()] = 0;
  barrier();

  const Val<u32> row = row_bytes * global_index();
  const Val<u32> own = lowest_bits(sub_sat(owned, row));
  const Val<Marks> skimmed = skim(shape, near_filter, vectors);
  Var<Marks> marks = Val<Marks>{{.newlines = skimmed.newlines & own}};
  each_bit(skimmed.starts & own, [&](const Val<u32>& bit) {
    walk(shape, edges, row + bit, size, text, [&](const Val<u32>& pattern) {
      marks.starts |= 1 << bit;
      marks.matches += 1;
      if_(pattern < near_patterns, [&] { atomic_add(near_counts[pattern], 1); }).else_([&] {
        atomic_add(counts[pattern], 1);
      });
    });
  });
  rows[global_index()] = marks;

  const Val<Tally> tally = workgroup_reduce(tally_row({}, marks), join);
  if_(local_index() == 0, [&] { tallies[group_index()] = tally; });
  if_(near_counts[local_index()] != 0,
      [&] { atomic_add(counts[local_index()], near_counts[local_index()]); });
}

/// The tally before this lane's row. Leaves the kernel if the workgroup has no finding that is
/// numbered from `first` up to `first + count`.
Val<Tally> tally_before(const In<Tally>& tallies, const Val<Marks>& marks,
                        Val<u32> Val<Tally>::* findings, const Val<u32>& first,
                        const Val<u32>& count) {
  const Val<Tally> start = tallies[group_index() - 1];
  const Val<Tally> end = tallies[group_index()];
  if_(max(start.*findings, first) >= min(end.*findings, first + count), [] { return_(); });
  return workgroup_exclusive_scan(tally_row({}, marks), start, join).exclusive;
}

void matches(Val<u32> first, Val<u32> size, Uniform<TrieShape> shape, In<Edge> edges, In<u32> text,
             In<Marks> rows, In<Tally> tallies, Out<PieceMatch> found) {
  const Val<Marks> marks = rows[global_index()];
  const Val<Tally> before = tally_before(tallies, marks, &Val<Tally>::matches, first, found.size());
  Var<u32> place = before.matches - first;
  each_bit(marks.starts, [&](const Val<u32>& bit) {
    const Val<u32> offset = row_bytes * global_index() + bit;
    const Val<u32> line = before.newlines + popcount(marks.newlines & lowest_bits(bit));
    walk(shape, edges, offset, size, text, [&](const Val<u32>& pattern) {
      found[place] = Val<PieceMatch>{{offset, line, pattern}};
      place += 1;
    });
  });
}

void lines(Val<u32> first, In<Marks> rows, In<Tally> tallies, Out<PieceLine> found,
           Out<u32> lengths) {
  const Val<Marks> marks = rows[global_index()];
  tally_row(tally_before(tallies, marks, &Val<Tally>::matching_lines, first, found.size()), marks,
            [&](const Val<Tally>& before, const Val<Tally>& through) {
              if_(through.matching_lines != before.matching_lines, [&] {
                const Val<u32> place = before.matching_lines - first;
                found[place] =
                    Val<PieceLine>{{before.open_line, through.open_line, before.newlines}};
                lengths[place] = through.open_line - before.open_line;
              });
            });
}

void gather(In<u32> text, In<PieceLine> found, In<u32> ends, Out<u32> joined) {
  const Val<u32> first = 4 * global_index();
  Var<u32> line = parallel::partition_point(
      0, ends.size(), [&](const Val<u32>& number) { return ends.unchecked(number) <= first; });
  Var<u32> word;
  for (u32 byte = 0; byte < 4; ++byte) {
    if_(line < ends.size(), [&] {
      const Val<u32> left = ends[line] - (first + byte);
      word |= Bytes(text).load8(found[line].end - left) << (8 * byte);
      line += convert<u32>(left == 1);
    });
  }
  joined[global_index()] = word;
}

}  // namespace

const Operator<Tally>& join_tallies() {
  static const Operator<Tally> joining({}, join);
  return joining;
}

static_assert(lanes == KernelOptions{}.workgroup_size && near_patterns == lanes);

const Kernel mark_rows{
    "search_mark",
    {"owned", "size", "shape", "filter", "edges", "vectors", "text", "rows", "tallies", "counts"},
    mark};
const Kernel list_matches{"search_matches",
                          {"first", "size", "shape", "edges", "text", "rows", "tallies", "found"},
                          matches};
const Kernel list_lines{"search_lines", {"first", "rows", "tallies", "found", "lengths"}, lines};
const Kernel gather_lines{"search_gather", {"text", "found", "ends", "joined"}, gather};

}  // namespace billow::search
