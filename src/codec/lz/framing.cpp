#include "codec/lz/framing.hpp"

#include "codec/lz/work_list.hpp"

namespace billow::codec {
namespace {

/// Keeps a span of a stream within 8 MiB of zstd output, which a slab has to take whole.
constexpr u32 max_resumable_steps = 64;

void skip(Walk& walk) {
  const Val<u32> bytes = min(walk.cursor.frame.size.low, walk.left());
  walk.cursor.at += bytes;
  walk.cursor.frame.size.low -= bytes;
  if_(walk.cursor.frame.size.low == 0, [&] { walk.cursor.phase = Phase::next_frame; }).else_([&] {
    walk.stop = Stop::starved;
  });
}

}  // namespace

Walk::Case between_frames(Walk& walk,
                          const std::function<Val<bool>(const Val<u32>& magic)>& is_known,
                          const std::function<void(const Val<u32>& magic)>& read_header) {
  const auto begin_frame = [=, &walk] {
    const Val<bool> is_first = walk.cursor.phase == Phase::first_frame;
    const Val<u32> magic = walk.input.load32(walk.cursor.at);
    walk.stop_if(!is_first && walk.left() == 0 && walk.setup.last != 0, Stop::finished);
    walk.need(4);
    if_((magic & skippable_mask) == skippable_magic, [&] {
      walk.need(8);
      walk.then([&] {
        walk.cursor.frame.size.low = walk.input.load32(walk.cursor.at + 4);
        walk.cursor.at += 8;
        walk.cursor.phase = Phase::skipping;
      });
    }).else_([&] {
      walk.stop_if(!is_known(magic), select(is_first, Stop::bad_magic, Stop::junk_after_frame));
      walk.then([&] { read_header(magic); });
    });
  };
  return {walk.cursor.phase <= Phase::skipping, [=, &walk] {
            if_(walk.cursor.phase == Phase::skipping, [&] { skip(walk); }).else_(begin_frame);
          }};
}

Kernel split_kernel(std::string name, const std::function<void(Walk&)>& step) {
  const auto split = [step](In<Setup> setup, In<Job> jobs, In<u32> input, InOut<SpanStart> starts,
                            InOut<u32> work) {
    const Val<u32> number = global_index();
    if_(number >= jobs.size(), [] { return_(); });
    const Val<Job> job = jobs[number];
    Walk walk(setup[0], job, input, first_cursor(setup[0], job), {});
    const Val<bool> resumable = walk.setup.resumable != 0;
    const Val<u32> last_slot = job.first_span + job.spans - 1;
    for_(job.first_span, last_slot + 1, [&](const Val<u32>& slot) {
      const Val<Cursor> cursor = walk.cursor;
      const Val<Tally> before = walk.done;
      Var<u32> steps;
      // In a batch, the last span takes all that is left, and needs no walk here.
      const Val<bool> takes_rest = !resumable && slot == last_slot;
      if_(!takes_rest, [&] {
        loop([&] {
          step(walk);
          steps += 1;
          const Val<Tally> size = difference(walk.done, before);
          break_if(!walk.is_running() || walk.cursor.at - cursor.at >= span_input ||
                   size.literals + 3 * size.sequences >= span_output ||
                   (resumable && steps == max_resumable_steps));
        });
      });
      const Val<bool> is_final = takes_rest || !walk.is_running();
      // A job's last few bytes are not worth a span of their own.
      const Val<bool> ends_here = is_final || walk.left() <= 8;
      start_span(starts, work, slot,
                 {{.job = number,
                   .cursor = cursor,
                   .steps = select(ends_here, all_steps, steps),
                   .next = select(slot == last_slot, 0, slot + 1),
                   .before = before}});
      break_if(ends_here);
    });
  };
  return {
      std::move(name), {"setup", "jobs", "input", "starts", "work"}, {.workgroup_size = 32}, split};
}

}  // namespace billow::codec
