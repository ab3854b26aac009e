#include "search/kernels.hpp"

#include "parallel/search.hpp"
#include "parallel/workgroup.hpp"
#include "search/walk.hpp"

namespace billow::search {
namespace {

/// Calls `visit` with the place of each bit that is set, from the lowest up.
void each_bit(const Val<u32>& bits, const std::function<void(const Val<u32>&)>& visit) {
  Var<u32> left = bits;
  while_([&] { return left != 0; },
         [&] {
           visit(ctz(left));
           left &= left - 1;
         });
}

void append(const Parameters<Append>& in) {
  const auto word_at = [&](const Val<u32>& first) {
    Var<u32> word;
    for_(first, min(first + 4, in.head_size + in.tail_size), [&](const Val<u32>& at) {
      word |= select(at < in.head_size, Bytes(in.head).load8(in.head_begin + at),
                     Bytes(in.tail).load8(in.tail_begin + sub_sat(at, in.head_size)))
              << (8 * at);
    });
    return Val<u32>(word);
  };
  const Val<u32> at = 16 * global_index();
  if_(at >= in.head_size && at + 16 <= in.head_size + in.tail_size, [&] {
    in.joined[global_index()] = Bytes(in.tail).load128(in.tail_begin + (at - in.head_size));
  }).else_([&] {
    in.joined[global_index()] =
        Val<Vec4<u32>>{{word_at(at), word_at(at + 4), word_at(at + 8), word_at(at + 12)}};
  });
}

/// One bit for each of four bytes.
Val<u32> newlines_in(const Val<u32>& word) {
  const Val<u32> other = word ^ in_each_byte('\n');
  const Val<u32> tops =
      ~(((other & in_each_byte(0x7F)) + in_each_byte(0x7F)) | other) & in_each_byte(0x80);
  return tops * 0x00204081 >> 28;
}

/// The four bytes at each place of a row, and at the first four places after it.
std::vector<Val<u32>> words_at_each_place(const Parameters<Skim>& in, const Val<u32>& row) {
  std::vector<Val<u32>> aligned;
  for (u32 part = 0; part < 3; ++part) {
    const Val<Vec4<u32>> four = in.text.vectors[2 * row + part];
    for (const Val<u32>& word : {four.x, four.y, four.z, four.w}) {
      aligned.push_back(fold(in.shape, word));
    }
  }
  std::vector<Val<u32>> words;
  words.reserve(row_bytes + 4);
  for (u32 place = 0; place < row_bytes + 4; ++place) {
    words.push_back(funnel_shr(aligned[place / 4], aligned[(place / 4) + 1], 8 * place));
  }
  return words;
}

void skim(const Parameters<Skim>& in) {
  const SharedArray<u32> filter("near_filter", filter_words);
  for_(0, filter_words, lanes, [&](const Val<u32>& first) {
    filter[first + local_index()] = in.filter[first + local_index()];
  });
  barrier();
  for_(global_index(), in.rows.size(), lanes * group_count(), [&](const Val<u32>& row) {
    const std::vector<Val<u32>> words = words_at_each_place(in, row);
    Var<u32> passes;
    Var<u32> newlines;
    for (u32 place = 0; place < row_bytes; ++place) {
      const auto [word, one_bit, other_bit] = filter_bits(in.shape, words[place], words[place + 4]);
      const Val<u32> bits = filter.unchecked(word);
      passes |= funnel_shr(bits, bits, one_bit) & funnel_shr(bits, bits, other_bit);
      if (place % 4 == 0) {
        newlines |= newlines_in(words[place]) << place;
      }
    }
    in.rows[row] = Val<Marks>{{passes & 1, newlines & bytes_before(in.text.owned, row)}};
  });
}

/// A lane's share of the rows.
template <class MarksArray>
class Segment {
 public:
  Segment(const Val<Shape>& shape, const MarksArray& rows)
      : rows_(rows),
        begin_(global_index() * shape.segment_rows),
        end_(min(begin_ + shape.segment_rows, rows.size())) {}

  void each_row(const std::function<void(const Val<u32>& row, const Val<Marks>&)>& visit) const {
    for_(begin_, end_, [&](const Val<u32>& row) { visit(row, rows_.unchecked(row)); });
  }

  /// From the first row that has any `starts` through the last.
  Rows rows_with_starts() const {
    Var<u32> begin = end_;
    Var<u32> end;
    each_row([&](const Val<u32>& row, const Val<Marks>& marks) {
      begin = select(marks.starts != 0, min(begin, row), begin);
      end = select(marks.starts != 0, row + 1, end);
    });
    return {begin, end};
  }

  Val<Tally> tally() const {
    Var<Tally> sum;
    each_row([&](const Val<u32>& row, const Val<Marks>& marks) {
      sum = join(sum, tally_of(row, marks));
    });
    return sum;
  }

 private:
  MarksArray rows_;
  Val<u32> begin_;
  Val<u32> end_;
};

/// Counts in workgroup memory where it can, because a GPU's additions to one word of a buffer are
/// serial. The first output to come to a slot owns it, and that is likely a frequent one.
class Counters {
 public:
  explicit Counters(const InOut<u32>& counts) : counts_(counts) {
    parallel::share_out(0, slots, [&](const Val<u32>& slot) {
      owners_[slot] = no_output;
      sums_[slot] = 0;
    });
    barrier();
  }

  void add(const Val<u32>& output) const {
    const Val<u32> slot = output & (slots - 1);
    const Val<u32> owner = atomic_compare_exchange(owners_[slot], no_output, output);
    if_(owner == no_output || owner == output, [&] { atomic_add(sums_[slot], 1); }).else_([&] {
      atomic_add(counts_[output], 1);
    });
  }

  void flush() const {
    barrier();
    parallel::share_out(0, slots, [&](const Val<u32>& slot) {
      if_(sums_[slot] != 0, [&] { atomic_add(counts_[owners_[slot]], sums_[slot]); });
    });
  }

 private:
  static constexpr u32 slots = 512;

  InOut<u32> counts_;
  SharedArray<u32> owners_{"owners", slots};
  SharedArray<u32> sums_{"sums", slots};
};

void mark(const Parameters<Mark>& in) {
  const Counters counters(in.counts);
  const Segment segment(in.shape, in.rows);
  Walk(in.shape, in.steps, in.text)
      .over(
          segment.rows_with_starts(), [&](const Val<u32>& output) { counters.add(output); },
          [&](const Val<u32>& row, const Val<u32>& starts) { in.rows[row].starts = starts; });
  counters.flush();
  const Val<Tally> tally = workgroup_reduce(segment.tally(), join);
  if_(local_index() == 0, [&] { in.tallies[group_index()] = tally; });
}

/// The tally before this lane's segment. Leaves the kernel if the workgroup has none of the `count`
/// findings that are asked for.
Val<Tally> tally_before(const Parameters<Marked>& in, Val<u32> Val<Tally>::* findings,
                        const Val<u32>& count) {
  const Val<Tally> start = in.tallies[group_index() - 1];
  const Val<Tally> end = in.tallies[group_index()];
  if_(max(start.*findings, in.first) >= min(end.*findings, in.first + count), [] { return_(); });
  return workgroup_exclusive_scan(Segment(in.shape, in.rows).tally(), start, join).exclusive;
}

/// The marks give the places on the way forwards, and the walk gives the outputs on the way back.
void matches(const Parameters<ListMatches>& in) {
  const Val<Tally> before = tally_before(in.marked, &Val<Tally>::starts, in.found.size());
  const Segment segment(in.marked.shape, in.marked.rows);
  Var<u32> place = before.starts - in.marked.first;
  Var<u32> line = before.newlines;
  segment.each_row([&](const Val<u32>& row, const Val<Marks>& marks) {
    each_bit(marks.starts, [&](const Val<u32>& bit) {
      in.found[place].offset = row_bytes * row + bit;
      in.found[place].line = line + popcount(marks.newlines & lowest_bits(bit));
      place += 1;
    });
    line += popcount(marks.newlines);
  });
  const auto name_output = [&](const Val<u32>& output) {
    place -= 1;
    in.found[place].output = output;
  };
  Walk(in.marked.shape, in.steps, in.text)
      .over(segment.rows_with_starts(), name_output, [](const auto&...) {});
}

void lines(const Parameters<ListLines>& in) {
  Var<Tally> before = tally_before(in.marked, &Val<Tally>::matching_lines, in.found.size());
  Segment(in.marked.shape, in.marked.rows)
      .each_row([&](const Val<u32>& row, const Val<Marks>& marks) {
        Var<u32> left = ~0U;
        const auto through = [&](const Val<u32>& end) {
          const Val<u32> part = left & lowest_bits(end);
          left &= ~part;
          return join(before, tally_of(row, {{marks.starts & part, marks.newlines & part}}));
        };
        each_bit(marks.newlines, [&](const Val<u32>& bit) {
          const Val<Tally> after = through(bit + 1);
          if_(after.matching_lines != before.matching_lines, [&] {
            const Val<u32> place = before.matching_lines - in.marked.first;
            in.found[place] = Val<PieceLine>{{before.open_line, after.open_line, before.newlines}};
            in.lengths[place] = after.open_line - before.open_line;
          });
          before = after;
        });
        before = through(row_bytes);
      });
}

void gather(const Parameters<GatherLines>& in) {
  const Val<u32> first = 4 * global_index();
  Var<u32> line = parallel::partition_point(0, in.ends.size(), [&](const Val<u32>& number) {
    return in.ends.unchecked(number) <= first;
  });
  Var<u32> word;
  for (u32 byte = 0; byte < 4; ++byte) {
    if_(line < in.ends.size(), [&] {
      const Val<u32> left = in.ends[line] - (first + byte);
      word |= Bytes(in.text).load8(in.found[line].end - left) << (8 * byte);
      line += convert<u32>(left == 1);
    });
  }
  in.joined[global_index()] = word;
}

}  // namespace

static_assert(lanes == KernelOptions{}.workgroup_size);

const TypedKernel<Append>& append_text() {
  static const TypedKernel<Append> kernel{"search_append", append};
  return kernel;
}

const TypedKernel<Skim>& skim_rows() {
  static const TypedKernel<Skim> kernel{"search_skim", skim};
  return kernel;
}

const TypedKernel<Mark>& mark_rows() {
  static const TypedKernel<Mark> kernel{"search_mark", mark};
  return kernel;
}

const TypedKernel<ListMatches>& list_matches() {
  static const TypedKernel<ListMatches> kernel{"search_matches", matches};
  return kernel;
}

const TypedKernel<ListLines>& list_lines() {
  static const TypedKernel<ListLines> kernel{"search_lines", lines};
  return kernel;
}

const TypedKernel<GatherLines>& gather_lines() {
  static const TypedKernel<GatherLines> kernel{"search_gather", gather};
  return kernel;
}

}  // namespace billow::search
