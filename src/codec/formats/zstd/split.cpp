/// Blocks state their sizes and counts, so one lane can pass over a job to measure it, to split it,
/// or to find that it is merely stored.

#include "codec/bits/field.hpp"
#include "codec/formats/zstd/frames.hpp"
#include "codec/formats/zstd/kernels.hpp"
#include "codec/lz/work_list.hpp"
#include "parallel/workgroup.hpp"

namespace billow::codec::zstd {
namespace {

/// Each reads another page of memory, and those of a subgroup wait for each other.
constexpr u32 lanes = 4;
/// Keeps a span of a stream within 8 MiB of output, which a slab has to take whole.
constexpr u32 max_resumable_blocks = 64;
/// A job's last few bytes are not worth a span of their own.
constexpr u32 min_span_input = 8;

/// An entry of the list that is yet to be put in order. The longest spans have the lowest rank.
constexpr Field span_field{0, span_number_bits};
constexpr Field rank_field{span_number_bits, 32 - span_number_bits};
constexpr u32 ranks = 1U << rank_field.bits;
constexpr u32 sequences_per_rank = 128;

void pass_step(Walk& walk) {
  step(walk, {[](const Val<Block>&) { return Val<u32>(0); },
              [&](const Val<u32>&) { walk.done.frames += 1; }});
}

/// Returns the steps that it took.
Val<u32> pass_span(Walk& walk) {
  const Val<u32> begin = walk.cursor.at;
  const Val<OutputSizes> before = walk.done;
  Var<u32> steps;
  loop([&] {
    pass_step(walk);
    steps += 1;
    const Val<OutputSizes> size = difference(walk.done, before);
    break_if(!walk.is_running() || walk.cursor.at - begin >= span_input ||
             size.literals + min_match * size.sequences >= span_output ||
             (walk.setup.resumable != 0 && steps == max_resumable_blocks));
  });
  return steps;
}

void split(const Parameters<SplitArguments>& p) {
  const Val<u32> number = global_index();
  if_(number >= p.jobs.size(), [] { return_(); });
  const Val<Job> job = p.jobs[number];
  Walk walk(p.setup[0], job, p.input, first_cursor(p.setup[0], job), {});
  const Val<u32> last_span = job.first_span + job.spans - 1;
  Var<u32> all_taken;
  for_(job.first_span, last_span + 1, [&](const Val<u32>& span) {
    Ref<SpanStart> start = p.starts[span];
    start = Val<SpanStart>{{.job = number,
                            .cursor = walk.cursor,
                            .steps = all_steps,
                            .next = select(span == last_span, 0, span + 1),
                            .before = walk.done}};
    // In a batch, the last span takes all that is left.
    if_(walk.setup.resumable == 0 && span == last_span, [&] {
      list_span(p.work, span);
      break_();
    });
    const Val<u32> steps = pass_span(walk);
    const Val<u32> sequences = walk.done.sequences - start.before.sequences;
    list_span(p.work,
              span | rank_field.holding(sub_sat(ranks - 1, sequences / sequences_per_rank)));
    break_if(!walk.is_running() || walk.left() < min_span_input);
    start.steps = steps;
    all_taken += steps;
    if_(all_taken >= max_split_steps, [&] {
      start.next = 0;
      break_();
    });
  });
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

/// The lists start with an entry for each job, which ends its list if it gets no room.
void claim(const Parameters<ClaimArguments>& p) {
  if_(global_index() >= p.jobs.size(), [] { return_(); });
  Ref<Job> job = p.jobs[global_index()];
  Walk walk(p.setup[0], job, p.input, first_cursor(p.setup[0], job), {});
  for_(0, max_split_steps, [&](const Val<u32>&) {
    pass_step(walk);
    break_if(!walk.is_running());
  });
  if_(walk.is_running(), [&] { job.if_full = ChunkStatus::over_limit; });

  const Val<OutputSizes> size{{.literals = (walk.done.literals + 3) & ~3U,
                               .sequences = walk.done.sequences + 1,
                               .frames = walk.done.frames + 1}};
  // Each list is asked only by jobs that got the one before, so some job with work gets all three.
  Var<OutputSizes> first = Val<OutputSizes>{{.sequences = p.jobs.size(), .frames = p.jobs.size()}};
  const auto has_room = [&] { return fits(saturating_plus(first, size), walk.setup.arena); };
  first.literals += atomic_add(p.claimed[0].literals, size.literals);
  if_(has_room(), [&] { first.sequences += atomic_add(p.claimed[0].sequences, size.sequences); });
  if_(has_room(), [&] { first.frames += atomic_add(p.claimed[0].frames, size.frames); });
  if_(has_room(), [&] {
    job.first = Val<OutputSizes>{{job.first.bytes, first.literals, first.sequences, first.frames}};
    job.room = Val<OutputSizes>{
        {job.room.bytes, walk.done.literals, walk.done.sequences, walk.done.frames}};
  }).else_([&] {
    job.first = Val<OutputSizes>{{job.first.bytes, 0, global_index(), global_index()}};
    job.room = Val<OutputSizes>{};
    job.if_full = deferred;
  });
}

Val<bool> walk_raw_blocks(const Input& input, const Val<DeviceChunk>& chunk,
                          const OnStored& on_stored) {
  constexpr u32 any = ~u32{0} - 1;
  const Val<Setup> setup =
      constant(Setup{.last = 1, .dictionary = {.state = to_format_state(first_state)}});
  const Val<Job> job{{.input_begin = chunk.input_offset,
                      .input_end = chunk.input_offset + chunk.input_size,
                      .room = {{any, any, any, 1}}}};
  Walk walk(setup, job, input.words(), first_cursor(setup, job), {});
  const Visitor visitor{[&](const Val<Block>& block) {
                          const Val<Literals> literals = block.literals;
                          walk.stop_if(literals.coding != Coding::raw || literals.end != block.end,
                                       Stop::work_limit);
                          on_stored(literals.begin, literals.count);
                          return literals.count;
                        },
                        [&](const Val<u32>&) { walk.done.frames += 1; }};
  while_([&] { return walk.is_running() && walk.done.frames == 0; }, [&] { step(walk, visitor); });
  const Val<FrameInfo> frame = walk.cursor.frame;
  const Val<bool> has_its_size = frame.size.low == walk.done.bytes && frame.size.high == 0;
  return walk.is_running() && walk.left() == 0 && !has(frame.flags, flag::has_checksum) &&
         (has_its_size || !has(frame.flags, flag::has_size));
}

}  // namespace

const DirectKernel& copy_stored_chunks() {
  static const DirectKernel kernel("zstd", walk_raw_blocks);
  return kernel;
}

const TypedKernel<ClaimArguments>& claim_room() {
  static const TypedKernel<ClaimArguments> kernel("zstd_claim", {.workgroup_size = lanes}, claim);
  return kernel;
}

const SplitKernel& split_spans() {
  static const SplitKernel kernel("zstd_split", {.workgroup_size = lanes}, split);
  return kernel;
}

const TypedKernel<OrderArguments>& order_spans() {
  static const TypedKernel<OrderArguments> kernel("zstd_order", {.workgroup_size = ranks}, order);
  return kernel;
}

}  // namespace billow::codec::zstd
