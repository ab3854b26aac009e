#include "codec/lz/span.hpp"

namespace billow::codec {

Span::Span(const SpanBindings& bindings, const Val<u32>& slot, const Val<u32>& pass)
    : Walk(bindings.setup[0], bindings.jobs[bindings.starts[slot].job], bindings.input,
           bindings.starts[slot].cursor, bindings.starts[slot].before),
      bindings(bindings),
      slot(slot),
      measures(has(pass, pass::measures)),
      writes(has(pass, pass::writes)),
      next_(bindings.starts[slot].next) {}

Val<u32> Span::take_steps(const std::function<void()>& step) {
  const Val<u32> share = bindings.starts[slot].steps;
  Var<u32> steps;
  while_([&] { return is_running() && steps < share; },
         [&] {
           kept_ = false;
           step();
           steps += convert<u32>(
               kept_ || (stop != Stop::landed && stop != Stop::starved && stop != Stop::full));
         });
  return steps;
}

void Span::run(const std::function<void()>& step) {
  const Val<u32> steps = take_steps(step);
  if_(measures && local_index() == 0, [&] {
    bindings.ends[slot] = Val<SpanEnd>{{.stop = stop,
                                        .cursor = cursor,
                                        .steps = steps,
                                        .next = next_,
                                        .size = difference(done, bindings.starts[slot].before)}};
  });
}

void Span::follow(const std::function<void()>& step) {
  take_steps(step);
  if_(stop >= first_fault && local_index() == 0, [&] { bindings.ends[slot].stop = stop; });
}

void Span::land_if_at(const Val<u32>& other) {
  if_(measures && other > slot && other < job.first_span + job.spans, [&] {
    const Val<SpanStart> start = bindings.starts[other];
    const Val<bool> is_here =
        start.steps != 0 && start.cursor.at == cursor.at && start.cursor.bit == cursor.bit &&
        start.cursor.phase == cursor.phase && start.cursor.last_block == cursor.last_block;
    if_(is_here, [&] {
      stop = Stop::landed;
      next_ = other;
    });
  });
}

void Span::end_frame(const Val<u32>& checksum) {
  if_(writes && local_index() == 0, [&] {
    bindings.frames[job.first.frames + done.frames] =
        Val<FrameEnd>{{.end = job.first.bytes + done.bytes,
                       .flags = cursor.frame.flags,
                       .size = cursor.frame.size,
                       .checksum = checksum}};
  });
  done.frames += 1;
}

void Span::put_match(const Val<Tally>& before, const Val<u32>& length,
                     const Val<u32>& offset) const {
  bindings.sequences.unchecked(job.first.sequences + before.sequences) =
      Sequence::at(job.first.bytes + before.bytes, job.first.literals + before.literals, length,
                   offset)
          .pack();
}

void Span::put_literals(const Val<u32>& count, const WordAt& word_at) const {
  if_(writes, [&] {
    write_together(bindings.literals, job.first.literals + done.literals, count, word_at);
  });
}

Val<u32> Span::description_word(const Val<TableSource>& source, const Val<u32>& index) const {
  Var<u32> word;
  if_(has(source.at, in_context), [&] { word = bindings.context[index]; }).else_([&] {
    word = bindings.input[index];
  });
  return word;
}

Kernel span_kernel(std::string name, u32 lanes, const std::function<void(Span&)>& body) {
  return {std::move(name),
          {"pass", "work", "setup", "jobs", "starts", "input", "context", "ends", "sequences",
           "literals", "frames"},
          {.workgroup_size = lanes},
          [body](Val<u32> pass, In<u32> work, In<Setup> setup, In<Job> jobs, In<SpanStart> starts,
                 In<u32> input, In<u32> context, InOut<SpanEnd> ends,
                 InOut<PackedSequence> sequences, InOut<u32> literals, InOut<FrameEnd> frames) {
            Span span({setup, jobs, starts, input, context, ends, sequences, literals, frames},
                      work[1 + group_index()], pass);
            body(span);
          }};
}

}  // namespace billow::codec
