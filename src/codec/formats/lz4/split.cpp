/// Blocks state their sizes, so one lane can pass over them. A block that goes on into later
/// sections is the last to begin in its own, so guesses in those sections start from it.

#include "codec/formats/lz4/frames.hpp"
#include "codec/formats/lz4/kernels.hpp"
#include "codec/lz/span.hpp"
#include "codec/lz/work_list.hpp"

namespace billow::codec::lz4 {
namespace {

void split(In<Setup> setup, In<Job> jobs, In<u32> input, InOut<SpanStart> starts, InOut<u32> work) {
  const Val<Job> job = jobs[global_index()];
  if_(job.spans <= 1, [] { return_(); });
  Walk walk(setup[0], job, input, first_cursor(setup[0], job), {});
  const Visitor skip{[](const auto&...) {},
                     [&](const Val<u32>& end) {
                       walk.stop_if(end > job.input_end, Stop::needs_input);
                       return walk.is_running();
                     },
                     [](const Val<u32>&) {}};
  const Sections sections{section_bytes};
  for_(0, max_split_steps, [&](const Val<u32>& steps) {
    const Val<Cursor> cursor = walk.cursor;
    const Val<u32> span = sections.span_at(job, cursor.at);
    break_if(cursor.at == job.input_end);
    step(walk, skip);
    const Val<bool> leaves_section =
        !walk.is_running() || walk.left() == 0 || sections.span_at(job, walk.cursor.at) != span;
    if_(leaves_section && steps != 0,
        [&] { start_span(starts, work, span, global_index(), cursor); });
    break_if(!walk.is_running());
  });
}

}  // namespace

const Kernel split_spans{
    "lz4_split", {"setup", "jobs", "input", "starts", "work"}, {.workgroup_size = 32}, split};

}  // namespace billow::codec::lz4
