/// Cuts a job into spans, with one workgroup a job.
///
/// Each lane takes one step (skim.hpp). Scans give each the tables in force and its place in the
/// scratch, and the spans that end after it.

#include "codec/bits/field.hpp"
#include "codec/formats/zstd/kernels.hpp"
#include "codec/formats/zstd/skim.hpp"
#include "codec/lz/work_list.hpp"
#include "parallel/workgroup.hpp"

namespace billow::codec::zstd {
namespace {

/// A job's last few bytes are not worth a span of their own.
constexpr u32 min_span_input = 8;

/// A span has two entries in the list that is yet to be put in order: one with its rank by
/// sequences, and one by literals. The longest spans have the lowest rank.
constexpr Field span_field{0, span_number_bits};
constexpr Field rank_field{span_number_bits, 32 - span_number_bits};
constexpr u32 ranks = 1U << rank_field.bits;
constexpr u32 sequences_per_rank = 128;
constexpr u32 literals_per_rank = 512;

/// What a run of steps does.
BILLOW_STRUCT(Effect, (OutputSizes, size), (Tables, tables));
/// The number of a span, and the job's steps, sequences and literals before it.
BILLOW_STRUCT(OpenSpan, (u32, number), (u32, steps), (u32, sequences), (u32, literals));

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
           max(earlier.sequences, later.sequences), max(earlier.literals, later.literals)}};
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
    const LaneStep walk(ahead_);
    const Val<Effect> own{{walk.done, walk.state<State>().tables}};
    const Preceding<Effect> effects = workgroup_exclusive_scan(own, Val<Effect>(done_), then);
    const Val<Effect> through = then(effects.exclusive, own);
    const Val<u32> steps = steps_ + local_index() + 1;

    const Val<bool> is_resumable = walk.setup.resumable != 0;
    const Val<bool> ends_span =
        progress(walk.begin, effects.exclusive.size) != progress(walk.cursor.at, through.size) ||
        (is_resumable && local_index() == skimming_lanes - 1) || steps >= max_split_steps;
    const Preceding<OpenSpan> spans = workgroup_exclusive_scan(
        select(ends_span, Val<OpenSpan>{{1, steps, through.size.sequences, through.size.literals}},
               Val<OpenSpan>{}),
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
      const auto entry = [&](const Val<u32>& length) {
        return span.number | rank_field.holding(sub_sat(ranks - 1, length));
      };
      const Val<u32> place = 1 + 2 * atomic_add(p_.work[0], 1);
      p_.work[place] = entry((through.size.sequences - span.sequences) / sequences_per_rank);
      p_.work[place + 1] = entry((through.size.literals - span.literals) / literals_per_rank);
    });
    if_(has_next, [&] { open(span.number + 1, walk.cursor, through); });
    done_ = effects.total;
    open_ = spans.total;
    steps_ += skimming_lanes;
    return last != parallel::none;
  }

 private:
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
    parallel::share_out(0, p.unordered[0], [&](const Val<u32>& number) {
      visit(p.unordered[1 + 2 * number + group_index()]);
    });
    barrier();
  };
  places[local_index()] = 0;
  each_entry([&](const Val<u32>& entry) { atomic_add(places[rank_field.of(entry)], 1); });
  const Val<u32> own = places[local_index()];
  places[local_index()] = 1 + group_index() * p.unordered[0] + workgroup_scan(own).inclusive - own;
  each_entry([&](const Val<u32>& entry) {
    p.work[atomic_add(places[rank_field.of(entry)], 1)] = span_field.of(entry);
  });
  if_(global_index() == 0, [&] { p.work[0] = p.unordered[0]; });
}

/// The store only keeps a compiler from dropping the load: `faults` is cleared later.
void prefetch(const Parameters<PrefetchArguments>& p) {
  const Val<u32> at = p.jobs[0].input_begin + prefetch_stride * global_index();
  if_(p.input[at / 4] == magic_number, [&] { atomic_store(p.faults[0], at); });
}

}  // namespace

const TypedKernel<PrefetchArguments>& prefetch_input() {
  static const TypedKernel<PrefetchArguments> kernel("zstd_prefetch", prefetch);
  return kernel;
}

const SplitKernel& split_spans() {
  static const SplitKernel kernel("zstd_split", {.workgroup_size = skimming_lanes}, split);
  return kernel;
}

const TypedKernel<OrderArguments>& order_spans() {
  static const TypedKernel<OrderArguments> kernel("zstd_order", {.workgroup_size = ranks}, order);
  return kernel;
}

}  // namespace billow::codec::zstd
