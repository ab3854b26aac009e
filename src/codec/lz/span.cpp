#include "codec/lz/span.hpp"

#include "codec/lz/work_list.hpp"
#include "parallel/workgroup.hpp"

namespace billow::codec {
namespace {

using parallel::none;

/// Enough to pass a frame's header and a block's.
constexpr u32 max_guess_steps = 4;

/// The last span up to `number` that has a start. A job's first always has one.
Val<u32> last_start(const In<SpanStart>& starts, const Val<u32>& number) {
  Var<u32> top = number;
  loop([&] {
    const Val<u32> back = parallel::first_lane(starts[top - local_index()].steps != 0);
    top -= min(back, workgroup_size());
    break_if(back != none);
  });
  return top;
}

}  // namespace

Span::Span(const Parameters<SpanArguments>& bindings, const Sections& sections,
           const Val<u32>& number, const Val<u32>& own_number)
    : Walk(bindings.setup[0], bindings.jobs[bindings.starts[number].job], bindings.input,
           bindings.starts[number].cursor, bindings.starts[number].before),
      bindings(bindings),
      sections(sections),
      number(number),
      uses_notes(has(bindings.pass, pass::uses_notes) && number != job.first_span),
      measures(has(bindings.pass, pass::measures)),
      writes(has(bindings.pass, pass::writes) && !(uses_notes && measures)),
      guesses(has(bindings.pass, pass::guesses)),
      notes(bindings.notes, number, bindings.starts.size()),
      own_number_(own_number),
      next_(bindings.starts[number].next) {}

void Span::run(const std::function<void()>& step, u32 most_effort) {
  // In the second of two passes, a job's first span takes no step: it is already written.
  const Val<u32> most_steps = select(
      guesses, max_guess_steps, select(measures || uses_notes, bindings.starts[number].steps, 0));
  Var<u32> steps;
  while_([&] { return is_running() && steps < most_steps; },
         [&] {
           kept_ = false;
           step();
           const Val<bool> has_paused = stop == Stop::reached_next_span ||
                                        stop == Stop::needs_input || stop == Stop::work_limit ||
                                        stop == Stop::needs_room;
           steps += convert<u32>(kept_ || !has_paused);
           spend(1);
           stop_if(effort_ >= most_effort, Stop::work_limit);
         });
  if (sections.bytes != 0) {
    if_(guesses &&
            (cursor.phase != Phase::symbols || sections.span_at(job, cursor.at) != own_number_),
        [&] { stop = no_guess; });
  }
  if_((measures || guesses) && local_index() == 0, [&] {
    bindings.ends[own_number_] =
        Val<SpanEnd>{{.stop = stop,
                      .cursor = cursor,
                      .steps = steps,
                      .next = next_,
                      .size = difference(done, bindings.starts[number].before)}};
  });
}

void Span::stop_at_next_span(const HasSameState& has_same_state) {
  const Val<u32> other = sections.span_at(job, cursor.at);
  if_(measures && other > number && other < job.first_span + job.spans, [&] {
    const Val<SpanStart> start = bindings.starts[other];
    // If it stopped before it had moved, a slab might end there and never get any further.
    const Val<bool> has_moved =
        bit_position(cursor) != bit_position(bindings.starts[number].cursor);
    if_(start.steps != 0 && has_moved && bit_position(start.cursor) == bit_position(cursor) &&
            start.cursor.phase == cursor.phase && has_same_state(start.cursor),
        [&] {
          stop = Stop::reached_next_span;
          next_ = other;
        });
    stop_if(number != job.first_span && other - number > sections.most_passed, Stop::work_limit);
  });
}

Val<u32> Span::next_start_in_block() const {
  Var<u32> nearest = none;
  for (const u32 ahead : {1, 0}) {
    const Val<u32> other =
        min(sections.span_at(job, cursor.at) + ahead, job.first_span + job.spans - 1);
    const Val<Cursor> start = bindings.starts[other].cursor;
    const Val<bool> is_ahead = bit_position(start) > bit_position(cursor);
    nearest = select(is_ahead && start.phase == Phase::symbols, bit_position(start), nearest);
  }
  return select(guesses,
                8 * (job.input_begin + (own_number_ - job.first_span - 1) * sections.bytes),
                nearest);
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

Sequence Span::sequence_of(const Val<OutputSizes>& before, const Val<u32>& length,
                           const Val<u32>& offset) const {
  return Sequence::at(job.first.bytes + before.bytes, job.first.literals + before.literals, length,
                      offset);
}

void Span::put_sequence(const Val<u32>& index, const Sequence& sequence) const {
  bindings.sequences.unchecked(job.first.sequences + index) = sequence.pack();
}

void Span::put_literals(const Val<u32>& count, const WordAt& word_at) const {
  if_(writes, [&] {
    write_together(bindings.literals, job.first.literals + done.literals, count, word_at);
  });
}

SpanKernel span_kernel(std::string name, const KernelOptions& options, const Sections& sections,
                       const std::function<void(Span&)>& body) {
  const auto walk_span = [=](const Parameters<SpanArguments>& p) {
    Var<u32> own_number;
    Var<u32> number;
    if_(sections.bytes != 0 && has(p.pass, pass::guesses), [&] {
      const Val<Job> job = p.jobs[group_index() / p.sections_per_job];
      own_number = job.first_span + 1 + group_index() % p.sections_per_job;
      if_(own_number >= job.first_span + job.spans, [] { return_(); });
      number = last_start(p.starts, own_number);
      if_(own_number - number < sections.least_gap, [&] {
        if_(local_index() == 0, [&] { p.ends[own_number].stop = no_guess; });
        return_();
      });
    }).else_([&] { number = own_number = p.work[1 + group_index()]; });
    Span span(p, sections, number, own_number);
    body(span);
  };
  return {std::move(name), options, walk_span};
}

SpanKernels::SpanKernels(const std::string& name, const std::array<KernelOptions, 3>& options,
                         const Sections& sections, const std::function<void(Span&)>& body)
    : kernels_{span_kernel(name + "_narrow", options[0], sections, body),
               span_kernel(name, options[1], sections, body),
               span_kernel(name + "_wide", options[2], sections, body)} {}

}  // namespace billow::codec
