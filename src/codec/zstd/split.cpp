/// Blocks state their sizes, so one lane can pass over them and cut a job into spans.

#include "codec/lz/work_list.hpp"
#include "codec/zstd/frames.hpp"
#include "codec/zstd/kernels.hpp"

namespace billow::codec::zstd {
namespace {

/// Keeps a span of a stream within 8 MiB of output, which a slab has to take whole.
constexpr u32 max_resumable_blocks = 64;
/// A job's last few bytes are not worth a span of their own.
constexpr u32 min_span_input = 8;

/// Returns the steps that it took.
Val<u32> pass_span(Walk& walk) {
  const Val<u32> begin = walk.cursor.at;
  const Val<Tally> before = walk.done;
  Var<u32> steps;
  loop([&] {
    step(walk, {[](const Val<Block>&) { return Val<u32>(0); },
                [&](const Val<u32>&) { walk.done.frames += 1; }});
    steps += 1;
    const Val<Tally> size = difference(walk.done, before);
    break_if(!walk.is_running() || walk.cursor.at - begin >= span_input ||
             size.literals + 3 * size.sequences >= span_output ||
             (walk.setup.resumable != 0 && steps == max_resumable_blocks));
  });
  return steps;
}

void split(In<Setup> setup, In<Job> jobs, In<u32> input, InOut<SpanStart> starts, InOut<u32> work) {
  const Val<u32> number = global_index();
  if_(number >= jobs.size(), [] { return_(); });
  const Val<Job> job = jobs[number];
  Walk walk(setup[0], job, input, first_cursor(setup[0], job), {});
  const Val<u32> last_slot = job.first_span + job.spans - 1;
  for_(job.first_span, last_slot + 1, [&](const Val<u32>& slot) {
    Ref<SpanStart> start = starts[slot];
    start = Val<SpanStart>{{.job = number,
                            .cursor = walk.cursor,
                            .steps = all_steps,
                            .next = select(slot == last_slot, 0, slot + 1),
                            .before = walk.done}};
    list_span(work, slot);
    // In a batch, the last slot takes all that is left.
    break_if(walk.setup.resumable == 0 && slot == last_slot);
    const Val<u32> steps = pass_span(walk);
    break_if(!walk.is_running() || walk.left() < min_span_input);
    start.steps = steps;
  });
}

}  // namespace

const Kernel split_spans{
    "zstd_split", {"setup", "jobs", "input", "starts", "work"}, {.workgroup_size = 32}, split};

}  // namespace billow::codec::zstd
