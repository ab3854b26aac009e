#include "codec/lz/kernels.hpp"
#include "codec/lz/sequence.hpp"
#include "codec/lz/walk.hpp"
#include "codec/lz/work_list.hpp"
#include "parallel/workgroup.hpp"

namespace billow::codec {
namespace {

using parallel::none;

constexpr u32 lanes = 128;

/// The last span that a job takes, and all that it produces. If `none`, not even the first fits.
BILLOW_STRUCT(Chain, (u32, last), (OutputSizes, size), (u32, is_cut));

/// The span that takes over where this one ends, or `none`.
Val<u32> successor(const Val<SpanEnd>& end) {
  return select(end.stop <= Stop::reached_next_span && end.next != 0, end.next, none);
}

/// Finds the spans on the chain a row of slots at a time: one lane hops through the row in
/// workgroup memory, and then all lanes sum its sizes. Spans that the chain misses lose their
/// steps.
Val<Chain> follow_chain(const Val<Job>& job, const InOut<SpanStart>& starts,
                        const In<SpanEnd>& ends) {
  const SharedArray<u32> successors("successors", lanes);
  const SharedArray<u32> is_reached("is_reached", lanes);
  const Val<u32> lane = local_index();
  const Val<u32> spans_end = job.first_span + job.spans;
  Var<Chain> chain = Val<Chain>{{.last = none}};
  Var<u32> next = job.first_span;
  for_(job.first_span, spans_end, lanes, [&](const Val<u32>& row) {
    const Val<u32> slot = row + lane;
    const Val<bool> exists = slot < spans_end && [&] { return starts[slot].steps != 0; };
    if_(next - row >= lanes, [&] {
      if_(exists, [&] { starts[slot].steps = 0; });
      continue_();
    });
    Var<SpanEnd> end;
    if_(exists, [&] { end = ends[slot]; });
    successors[lane] = successor(end);
    is_reached[lane] = 0;
    barrier();
    next = parallel::on_one_lane<u32>([&] {
      Var<u32> hop = Val<u32>(next);
      while_([&] { return hop - row < lanes; },
             [&] {
               is_reached[hop - row] = 1;
               hop = successors[hop - row];
             });
      return Val<u32>(hop);
    });

    const Val<bool> reached = is_reached[lane] != 0;
    const Val<OutputSizes> size = select(reached, end.size, Val<OutputSizes>{});
    const Val<OutputSizes> through = sum(chain.size, workgroup_scan(size, sum).inclusive);
    const Val<bool> is_taken = reached && fits(through, job.room);
    if_(exists, [&] {
      starts[slot].before = difference(through, size);
      starts[slot].steps = select(is_taken, end.steps, 0);
    });
    const Val<u32> from_top = parallel::workgroup_min(select(is_taken, lanes - 1 - lane, none));
    if_(from_top != none, [&] {
      chain.last = row + (lanes - 1 - from_top);
      chain.size = parallel::broadcast(through, lanes - 1 - from_top);
    });
    if_(workgroup_any(reached && !is_taken), [&] {
      chain.is_cut = 1;
      next = none;
    });
  });
  return chain;
}

Val<Outcome> outcome_of(const Val<Setup>& setup, const Val<Job>& job, const Val<Chain>& chain,
                        const In<SpanEnd>& ends) {
  Var<Outcome> outcome = Val<Outcome>{{.cursor = first_cursor(setup, job), .size = chain.size}};
  if_(chain.last != none, [&] {
    outcome.stop = ends[chain.last].stop;
    outcome.cursor = ends[chain.last].cursor;
    // Spans that start inside a zlib stream have not seen its header.
    outcome.cursor.frame.flags |= ends[job.first_span].cursor.frame.flags & flag::no_dictionary;
  });
  if_(outcome.stop <= Stop::reached_next_span, [&] { outcome.stop = Stop::work_limit; });
  if_(chain.is_cut != 0 || (outcome.stop == Stop::work_limit && setup.resumable != 0),
      [&] { outcome.stop = Stop::needs_room; });
  if_(setup.resumable == 0, [&] {
    if_(outcome.stop == Stop::needs_room, [&] { outcome.stop = Stop::too_big; });
    if_(outcome.stop == Stop::needs_input, [&] { outcome.stop = Stop::truncated; });
    if_(job.input_begin == job.input_end, [&] { outcome.stop = Stop::finished; });
  });
  return outcome;
}

void link(In<Setup> setup, In<Job> jobs, In<SpanEnd> ends, InOut<SpanStart> starts,
          InOut<PackedSequence> sequences, InOut<FrameEnd> frames, Out<Outcome> outcomes,
          Out<Verdict> verdicts) {
  const Val<Job> job = jobs[group_index()];
  const Val<Chain> chain = follow_chain(job, starts, ends);
  if_(setup[0].resumable != 0, [] { storage_barrier(); });
  if_(local_index() == 0, [&] {
    Var<Outcome> outcome = outcome_of(setup[0], job, chain, ends);
    Ref<OpenBlock> block = outcome.cursor.block;
    if_(setup[0].resumable != 0 && block.span < job.spans, [&] {
      block.lead += chain.size.bytes - starts[job.first_span + block.span].before.bytes;
      block.span = 0;
    });
    if_(outcome.stop >= Stop::work_limit && setup[0].resumable == 0,
        [&] { outcome.size = Val<OutputSizes>{}; });
    outcomes[group_index()] = outcome;
    verdicts[group_index()] = Val<Verdict>{};

    // Both lists end in an entry that never does.
    const Val<OutputSizes> end = sum(job.first, chain.size);
    sequences[end.sequences] = Sequence{none, none, end.literals - end.bytes, 0}.pack();
    frames[end.frames] =
        Val<FrameEnd>{{.end = end.bytes, .flags = outcome.cursor.frame.flags | flag::open}};
  });
}

void seed(In<Setup> setup, In<Job> jobs, InOut<SpanStart> starts, InOut<u32> work) {
  const Val<u32> number = global_index();
  if_(number < jobs.size(), [&] {
    const Val<Job> job = jobs[number];
    start_span(starts, work, job.first_span, number, first_cursor(setup[0], job));
  });
}

void adopt(Val<u32> sections, In<Job> jobs, In<SpanEnd> ends, InOut<SpanStart> starts,
           InOut<u32> work) {
  const Val<u32> number = global_index() / sections;
  const Val<u32> span = 1 + global_index() % sections;
  const Val<u32> slot = jobs[number].first_span + span;
  if_(
      span < jobs[number].spans && [&] { return ends[slot].stop == Stop::reached_next_span; },
      [&] { start_span(starts, work, slot, number, ends[slot].cursor); });
}

}  // namespace

const Kernel adopt_guesses{"adopt_guesses", {"sections", "jobs", "ends", "starts", "work"}, adopt};
const Kernel seed_spans{"seed_spans", {"setup", "jobs", "starts", "work"}, seed};
const Kernel link_spans{
    "link_spans",
    {"setup", "jobs", "ends", "starts", "sequences", "frames", "outcomes", "verdicts"},
    {.workgroup_size = lanes},
    link};

}  // namespace billow::codec
