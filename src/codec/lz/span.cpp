#include "codec/lz/span.hpp"

#include "codec/lz/work_list.hpp"
#include "parallel/workgroup.hpp"

namespace billow::codec {
namespace {

using parallel::none;

/// Enough to pass a frame's header and a block's.
constexpr u32 max_guess_steps = 4;
/// A large GPU runs about this many at once, even if each takes all the memory that it may.
constexpr u32 least_groups = 600;
/// Bounds the work spent on a false start.
constexpr u32 max_pieces = 256;

/// What a kernel that ran ahead has found, and the steps before that.
BILLOW_STRUCT(Ahead, (Stop, fault), (u32, steps));

/// The last slot up to `slot` in which a span starts. A job's first has one.
Val<u32> last_start(const In<SpanStart>& starts, const Val<u32>& slot) {
  Var<u32> top = slot;
  loop([&] {
    const Val<u32> back = parallel::first_lane(starts[top - local_index()].steps != 0);
    top -= min(back, workgroup_size());
    break_if(back != none);
  });
  return top;
}

using SpanMain =
    std::function<void(const SpanBindings&, const Val<u32>& pass, const Val<u32>& pieces_a_job)>;

Kernel with_bindings(std::string name, const KernelOptions& options, const SpanMain& main) {
  return {std::move(name),
          {"pass", "pieces_a_job", "work", "setup", "jobs", "starts", "input", "context", "ends",
           "sequences", "literals", "frames"},
          options,
          [=](Val<u32> pass, Val<u32> pieces_a_job, In<u32> work, In<Setup> setup, In<Job> jobs,
              In<SpanStart> starts, In<u32> input, In<u32> context, InOut<SpanEnd> ends,
              InOut<PackedSequence> sequences, InOut<u32> literals, InOut<FrameEnd> frames) {
            main({work, setup, jobs, starts, input, context, ends, sequences, literals, frames},
                 pass, pieces_a_job);
          }};
}

}  // namespace

Span::Span(const SpanBindings& bindings, Team team, const Pieces& pieces, const Val<u32>& slot,
           const Val<u32>& own_slot, const Val<u32>& pass)
    : Walk(bindings.setup[0], bindings.jobs[bindings.starts[slot].job], bindings.input,
           bindings.starts[slot].cursor, bindings.starts[slot].before),
      bindings(bindings),
      slot(slot),
      measures(has(pass, pass::measures)),
      writes(has(pass, pass::writes)),
      guesses(has(pass, pass::guesses)),
      team_(team),
      follows_(has(pass, pass::follows)),
      pieces_(pieces),
      own_slot_(own_slot),
      next_(bindings.starts[slot].next) {}

/// A fault that a kernel found ahead counts as one more step.
Val<u32> Span::take_steps(const Val<u32>& most, const std::function<void()>& step) {
  Var<Ahead> ahead = constant(Ahead{.steps = all_steps});
  if_(pieces_.bytes == 0 && follows_, [&] {
    const auto read = [&] {
      return Val<Ahead>{{bindings.ends[slot].stop, bindings.ends[slot].steps}};
    };
    ahead = team_ == Team::lane ? read() : parallel::on_one_lane<Ahead>(read);
  });
  Var<u32> steps;
  while_([&] { return is_running() && steps < min(most, ahead.steps); },
         [&] {
           kept_ = false;
           step();
           const Val<bool> has_paused = stop == Stop::landed || stop == Stop::starved ||
                                        stop == Stop::tired || stop == Stop::full;
           steps += convert<u32>(!goes_on_ && (kept_ || !has_paused));
           spend(1);
           stop_if(effort_ > effort::most, Stop::tired);
         });
  if_(is_running() && ahead.fault != Stop::running, [&] {
    stop = ahead.fault;
    steps += 1;
  });
  return steps;
}

void Span::run(const std::function<void()>& step) {
  const Val<u32> steps = take_steps(
      select(guesses, max_guess_steps, select(measures || writes, bindings.starts[slot].steps, 0)),
      step);
  if (pieces_.bytes != 0) {
    if_(guesses && (cursor.phase != Phase::symbols || pieces_.slot_at(job, cursor.at) != own_slot_),
        [&] { stop = Stop::full; });
  }
  if_((measures || guesses) && leads(), [&] {
    bindings.ends[own_slot_] =
        Val<SpanEnd>{{.stop = stop,
                      .cursor = cursor,
                      .steps = steps,
                      .next = next_,
                      .size = difference(done, bindings.starts[slot].before)}};
  });
}

void Span::run_ahead(const std::function<void()>& step) {
  const Val<u32> steps = take_steps(bindings.starts[slot].steps, step);
  if_(leads(), [&] {
    const Val<bool> has_failed = stop >= first_fault || stop == Stop::tired;
    bindings.ends[slot].stop = select(has_failed, stop, Stop::running);
    bindings.ends[slot].steps = select(has_failed, steps - 1, all_steps);
  });
}

void Span::land_if_at_a_start() {
  const Val<u32> other = pieces_.slot_at(job, cursor.at);
  if_(measures && other > slot && other < job.first_span + job.spans, [&] {
    const Val<SpanStart> start = bindings.starts[other];
    const Val<TableSource> codes = start.cursor.tables.huffman;
    const Val<bool> has_same_codes =
        codes.at == cursor.tables.huffman.at && codes.detail == cursor.tables.huffman.detail;
    // A slab that lands before it has moved might end there.
    const Val<bool> has_moved = bit_position(cursor) != bit_position(bindings.starts[slot].cursor);
    if_(start.steps != 0 && has_moved && bit_position(start.cursor) == bit_position(cursor) &&
            start.cursor.phase == cursor.phase && start.cursor.last_block == cursor.last_block &&
            (cursor.phase != Phase::symbols || has_same_codes),
        [&] {
          stop = Stop::landed;
          next_ = other;
        });
    stop_if(slot != job.first_span && other - slot > max_pieces, Stop::tired);
  });
}

Val<u32> Span::next_start_inside_a_block() const {
  Var<u32> nearest = none;
  for (const u32 ahead : {1, 0}) {
    const Val<u32> other =
        min(pieces_.slot_at(job, cursor.at) + ahead, job.first_span + job.spans - 1);
    const Val<Cursor> start = bindings.starts[other].cursor;
    const Val<bool> is_ahead = bit_position(start) > bit_position(cursor);
    nearest = select(is_ahead && start.phase == Phase::symbols, bit_position(start), nearest);
  }
  return select(guesses, 8 * (job.input_begin + (own_slot_ - job.first_span - 1) * pieces_.bytes),
                nearest);
}

void Span::end_frame(const Val<u32>& checksum) {
  if_(writes && leads(), [&] {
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

Kernel span_kernel(std::string name, const KernelOptions& options, const Pieces& pieces,
                   const std::function<void(Span&)>& body) {
  return with_bindings(
      std::move(name), options,
      [=](const SpanBindings& bindings, const Val<u32>& pass, const Val<u32>& pieces_a_job) {
        Var<u32> own_slot;
        Var<u32> slot;
        if_(pieces.bytes != 0 && has(pass, pass::guesses), [&] {
          const Val<Job> job = bindings.jobs[group_index() / pieces_a_job];
          own_slot = job.first_span + 1 + group_index() % pieces_a_job;
          if_(own_slot >= job.first_span + job.spans, [] { return_(); });
          slot = last_start(bindings.starts, own_slot);
          if_(own_slot - slot < pieces.least_gap, [&] {
            if_(local_index() == 0, [&] { bindings.ends[own_slot].stop = Stop::full; });
            return_();
          });
        }).else_([&] { slot = own_slot = bindings.work[1 + group_index()]; });
        Span span(bindings, Team::workgroup, pieces, slot, own_slot, pass);
        body(span);
      });
}

Kernel lane_span_kernel(std::string name, const KernelOptions& options, u32 (*lanes)(),
                        const std::function<void(Span&)>& body) {
  return with_bindings(std::move(name), options,
                       [=](const SpanBindings& bindings, const Val<u32>& pass, const Val<u32>&) {
                         // Few spans spread over more workgroups.
                         const Val<u32> used = min(1 + bindings.work[0] / least_groups, lanes());
                         const Val<u32> number = group_index() * used + local_index();
                         if_(local_index() < used && number < bindings.work[0], [&] {
                           const Val<u32> slot = bindings.work[1 + number];
                           Span span(bindings, Team::lane, {}, slot, slot, pass);
                           body(span);
                         });
                       });
}

}  // namespace billow::codec
