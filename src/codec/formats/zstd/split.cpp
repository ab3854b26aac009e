/// Cuts a job into spans, with one workgroup a job.
///
/// Only finding where each step starts is serial, and that takes one load a block. So the lanes
/// skim over as many steps as there are lanes, and then each takes one of those in full. Scans give
/// each the tables in force and its place in the scratch, and the spans that end after it.

#include "codec/bits/field.hpp"
#include "codec/formats/zstd/frames.hpp"
#include "codec/formats/zstd/kernels.hpp"
#include "codec/lz/work_list.hpp"
#include "parallel/workgroup.hpp"

namespace billow::codec::zstd {
namespace {

/// A span of a stream has no more blocks, and so at most 4 MiB of output, which a slab takes whole.
constexpr u32 lanes = 32;
/// A job's last few bytes are not worth a span of their own.
constexpr u32 min_span_input = 8;

/// An entry of the list that is yet to be put in order. The longest spans have the lowest rank.
constexpr Field span_field{0, span_number_bits};
constexpr Field rank_field{span_number_bits, 32 - span_number_bits};
constexpr u32 ranks = 1U << rank_field.bits;
constexpr u32 sequences_per_rank = 128;

/// Stands for whichever table an earlier step has left. Any block may repeat it.
constexpr TableSource inherited{.at = ~u32{0}, .detail = 1};

/// What a run of steps does.
BILLOW_STRUCT(Effect, (OutputSizes, size), (Tables, tables));
/// The number of a span, and the job's steps and sequences before it.
BILLOW_STRUCT(OpenSpan, (u32, number), (u32, steps), (u32, sequences));

Val<Effect> then(const Val<Effect>& earlier, const Val<Effect>& later) {
  const auto latest = [&](auto table) {
    const Val<TableSource> source = later.tables.*table;
    return select(source.at == inherited.at, earlier.tables.*table, source);
  };
  return {{saturating_plus(earlier.size, later.size),
           {{latest(&Val<Tables>::huffman), latest(&Val<Tables>::literal_lengths),
             latest(&Val<Tables>::offsets), latest(&Val<Tables>::match_lengths)}}}};
}

/// Each lane that ends a span adds one to the number.
Val<OpenSpan> after(const Val<OpenSpan>& earlier, const Val<OpenSpan>& later) {
  return {{earlier.number + later.number, max(earlier.steps, later.steps),
           max(earlier.sequences, later.sequences)}};
}

class Splitter {
 public:
  explicit Splitter(const Parameters<SplitArguments>& p)
      : p_(p),
        ahead_(p.setup[0], p.jobs[group_index()], p.input,
               first_cursor(p.setup[0], p.jobs[group_index()]), {}),
        done_(Val<Effect>{{.tables = ahead_.state<State>().tables}}),
        open_(Val<OpenSpan>{{.number = ahead_.job.first_span}}) {
    if_(local_index() == 0, [&] { open(open_.number, ahead_.cursor, done_); });
  }

  /// Takes a step with each lane. Returns whether the job's last span has been listed.
  Val<bool> take_steps() {
    Walk walk(ahead_.setup, ahead_.job, p_.input, skim_ahead(), {});
    const Val<u32> begin = walk.cursor.at;
    walk.state<State>().tables = constant(Tables{inherited, inherited, inherited, inherited});
    count_step(walk);
    const Val<Effect> own{{walk.done, walk.state<State>().tables}};
    const Preceding<Effect> effects = workgroup_exclusive_scan(own, Val<Effect>(done_), then);
    const Val<Effect> through = then(effects.exclusive, own);
    const Val<u32> steps = steps_ + local_index() + 1;

    const Val<bool> is_resumable = walk.setup.resumable != 0;
    const Val<bool> ends_span =
        progress(begin, effects.exclusive.size) != progress(walk.cursor.at, through.size) ||
        (is_resumable && local_index() == lanes - 1) || steps >= max_split_steps;
    const Preceding<OpenSpan> spans = workgroup_exclusive_scan(
        select(ends_span, Val<OpenSpan>{{1, steps, through.size.sequences}}, Val<OpenSpan>{}),
        Val<OpenSpan>(open_), after);
    const Val<OpenSpan> span = spans.exclusive;

    const Val<bool> has_no_next =
        ends_span && span.number + 1 == walk.job.first_span + walk.job.spans;
    // In a batch, the last span takes all that is left.
    const Val<bool> takes_the_rest = !walk.is_running() || !fits(through.size, walk.job.room) ||
                                     walk.left() < min_span_input || (has_no_next && !is_resumable);
    const Val<u32> last =
        parallel::first_lane(takes_the_rest || has_no_next || steps >= max_split_steps);
    const Val<bool> has_next = ends_span && local_index() < last;
    if_(has_next || local_index() == last, [&] {
      p_.starts[span.number].steps = select(takes_the_rest, all_steps, steps - span.steps);
      p_.starts[span.number].next = select(has_next, span.number + 1, 0);
      const Val<u32> length = (through.size.sequences - span.sequences) / sequences_per_rank;
      list_span(p_.work, span.number | rank_field.holding(sub_sat(ranks - 1, length)));
    });
    if_(has_next, [&] { open(span.number + 1, walk.cursor, through); });
    done_ = effects.total;
    open_ = spans.total;
    steps_ += lanes;
    return last != parallel::none;
  }

 private:
  /// Returns the cursor at which this lane's step starts, but for its tables. A lane that has no
  /// step comes after one whose step stops.
  Val<Cursor> skim_ahead() {
    Var<Cursor> own = Val<Cursor>(ahead_.cursor);
    for_(0, lanes, [&](const Val<u32>& lane) {
      if_(lane == local_index(), [&] { own = ahead_.cursor; });
      skim_step(ahead_);
      break_if(!ahead_.is_running());
    });
    return own;
  }

  /// A span ends with each step that changes this.
  Val<u32> progress(const Val<u32>& at, const Val<OutputSizes>& size) const {
    return (at - ahead_.job.input_begin) / span_input +
           (size.literals + min_match * size.sequences) / span_output;
  }

  /// The lane that ends the span writes its other fields.
  void open(const Val<u32>& span, const Val<Cursor>& cursor, const Val<Effect>& before) const {
    Var<Cursor> with_tables = cursor;
    state_in<State>(with_tables.state).tables = before.tables;
    p_.starts[span].job = group_index();
    p_.starts[span].cursor = with_tables;
    p_.starts[span].before = before.size;
  }

  const Parameters<SplitArguments>& p_;
  Walk ahead_;
  Var<Effect> done_;
  Var<OpenSpan> open_;
  Var<u32> steps_;
};

void split(const Parameters<SplitArguments>& p) {
  Splitter splitter(p);
  loop([&] { break_if(splitter.take_steps()); });
}

void order(const Parameters<OrderArguments>& p) {
  const SharedArray<u32> places("places", ranks);
  const auto each_entry = [&](const auto& visit) {
    barrier();
    parallel::share_out(0, p.unordered[0],
                        [&](const Val<u32>& number) { visit(p.unordered[1 + number]); });
    barrier();
  };
  places[local_index()] = 0;
  each_entry([&](const Val<u32>& entry) { atomic_add(places[rank_field.of(entry)], 1); });
  const Val<u32> own = places[local_index()];
  places[local_index()] = 1 + workgroup_scan(own).inclusive - own;
  each_entry([&](const Val<u32>& entry) {
    p.work[atomic_add(places[rank_field.of(entry)], 1)] = span_field.of(entry);
  });
  if_(local_index() == 0, [&] { p.work[0] = p.unordered[0]; });
}

}  // namespace

const SplitKernel& split_spans() {
  static const SplitKernel kernel("zstd_split", {.workgroup_size = lanes}, split);
  return kernel;
}

const TypedKernel<OrderArguments>& order_spans() {
  static const TypedKernel<OrderArguments> kernel("zstd_order", {.workgroup_size = ranks}, order);
  return kernel;
}

}  // namespace billow::codec::zstd
