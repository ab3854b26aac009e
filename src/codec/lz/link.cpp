#include "codec/lz/link.hpp"

#include "codec/lz/walk.hpp"
#include "codec/lz/work_list.hpp"
#include "parallel/workgroup.hpp"

namespace billow::codec {
namespace {

using parallel::none;

/// The last span that a job takes, and all that it produces. If `none`, not even the first fits.
BILLOW_STRUCT(Chain, (u32, last), (OutputSizes, size), (u32, is_cut));

/// The span that takes over where this one ends, or `none`.
Val<u32> successor(const Val<SpanEnd>& end) {
  return select(end.stop <= Stop::reached_next_span && end.next != 0, end.next, none);
}

/// Whether this lane's span is on the chain that enters its row at the lane `entry`, and where that
/// chain goes after the row. `link` is the lane of the span's successor, which may lie past the
/// row.
std::pair<Val<bool>, Val<u32>> follow_row(const Val<u32>& entry, const Val<u32>& link) {
  const u32 lanes = workgroup_size();
  const SharedArray<u32> links("links", lanes);
  const SharedArray<u32> is_reached("is_reached", lanes);
  const Val<u32> lane = local_index();
  Var<u32> own_link = link;
  links[lane] = link;
  is_reached[lane] = convert<u32>(lane == entry);
  barrier();
  // Each round doubles the hops that a link stands for.
  for_(0, std::bit_width(lanes - 1), [&](const Val<u32>&) {
    if_(own_link < lanes, [&] {
      atomic_or(is_reached[own_link], atomic_load(is_reached[lane]));
      own_link = links[own_link];
    });
    barrier();
    links[lane] = own_link;
    barrier();
  });
  const Val<bool> reached = is_reached[lane] != 0;
  return {reached, uniform_load(links[entry])};
}

/// Finds the spans on the chain a row at a time, and sums their sizes. Spans that the chain misses
/// lose their steps.
Val<Chain> follow_chain(const Val<Job>& job, const InOut<SpanStart>& starts,
                        const In<SpanEnd>& ends) {
  const u32 lanes = workgroup_size();
  const Val<u32> lane = local_index();
  const Val<u32> spans_end = job.first_span + job.spans;
  Var<Chain> chain = Val<Chain>{{.last = none}};
  Var<u32> next = job.first_span;
  for_(job.first_span, spans_end, lanes, [&](const Val<u32>& row) {
    const Val<u32> span = row + lane;
    const Val<bool> exists = span < spans_end && [&] { return starts[span].steps != 0; };
    if_(next - row >= lanes, [&] {
      if_(exists, [&] { starts[span].steps = 0; });
      continue_();
    });
    Var<SpanEnd> end;
    if_(exists, [&] { end = ends[span]; });
    const auto [reached, after_row] = follow_row(next - row, successor(end) - row);
    next = row + after_row;

    const Val<OutputSizes> size = select(reached, end.size, Val<OutputSizes>{});
    const Val<OutputSizes> through =
        saturating_plus(chain.size, workgroup_scan(size, saturating_plus).inclusive);
    const Val<bool> is_taken = reached && fits(through, job.room);
    if_(exists, [&] {
      starts[span].before = difference(through, size);
      starts[span].steps = select(is_taken, end.steps, 0);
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
    // A span that starts inside a frame may not have seen its header.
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

void finish_job(const Parameters<LinkArguments>& p, const Val<u32>& number,
                const Val<Chain>& chain) {
  const Val<Job> job = p.jobs[number];
  Var<Outcome> outcome = outcome_of(p.setup[0], job, chain, p.ends);
  if_(outcome.stop >= Stop::work_limit && p.setup[0].resumable == 0,
      [&] { outcome.size = Val<OutputSizes>{}; });
  p.outcomes[number] = outcome;
  p.verdicts[number] = Val<Verdict>{};

  // The last sequence has literals without end, and the last frame is open.
  const Val<OutputSizes> end = saturating_plus(job.first, chain.size);
  p.sequences[end.sequences] = Sequence{none, none, end.literals - end.bytes, 0}.pack();
  p.frames[end.frames] =
      Val<FrameEnd>{{.end = end.bytes, .flags = outcome.cursor.frame.flags | flag::open}};
}

void link(const Parameters<LinkArguments>& p) {
  const Val<Chain> chain = follow_chain(p.jobs[group_index()], p.starts, p.ends);
  if_(local_index() == 0, [&] { finish_job(p, group_index(), chain); });
}

void link_lone(const Parameters<LinkArguments>& p) {
  if_(global_index() >= p.jobs.size(), [] { return_(); });
  const Val<Job> job = p.jobs[global_index()];
  const Val<OutputSizes> size = p.ends[job.first_span].size;
  finish_job(p, global_index(),
             select(fits(size, job.room), Val<Chain>{{job.first_span, size}},
                    constant(Chain{.last = none, .is_cut = 1})));
}

void seed(const Parameters<SeedArguments>& p) {
  const Val<u32> number = global_index();
  if_(number < p.jobs.size(), [&] {
    const Val<Job> job = p.jobs[number];
    start_span(p.starts, p.work, job.first_span, number, first_cursor(p.setup[0], job));
  });
}

void adopt(const Parameters<AdoptArguments>& p) {
  const Val<u32> job_number = global_index() / p.sections_per_job;
  const Val<u32> in_job = 1 + global_index() % p.sections_per_job;
  const Val<Job> job = p.jobs[job_number];
  const Val<u32> span = job.first_span + in_job;
  if_(
      in_job < job.spans && [&] { return p.ends[span].stop == Stop::reached_next_span; },
      [&] { start_span(p.starts, p.work, span, job_number, p.ends[span].cursor); });
}

}  // namespace

const LinkKernels& link_kernels() {
  static const LinkKernels kernels{{"seed_spans", seed},
                                   {"adopt_guesses", adopt},
                                   {"link_spans", {.workgroup_size = 64}, link},
                                   {"link_spans_wide", {.workgroup_size = 512}, link},
                                   {"link_lone_spans", {.workgroup_size = 32}, link_lone}};
  return kernels;
}

}  // namespace billow::codec
