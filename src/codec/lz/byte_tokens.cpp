#include "codec/lz/byte_tokens.hpp"

#include "codec/lz/sequence_writer.hpp"
#include "codec/lz/work_list.hpp"

namespace billow::codec::byte_tokens {
namespace {

/// A guess starts this far before its section, to fall into step with the true tokens. Data with
/// long literals needs this much. After a wrong guess, the previous span must parse that section
/// too, and the whole pass waits for it.
constexpr u32 warm_up_bytes = 3072;

Val<bool> decode_tokens(Span& span, ReadTokens read, const Val<u32>& end,
                        const ToSequence& to_sequence) {
  const BlockEnd block{end, min(end, span.job.input_end)};
  const Val<u32> until = min(span.next_start_in_block() >> 3, block.available);
  if_(span.guesses, [&] { span.cursor.at = max(span.cursor.at, sub_sat(until, warm_up_bytes)); });
  const Val<ParsedSegment> last = parse_segments(
      span, span.cursor.at, until, segment_bytes,
      [&](const Val<u32>& entry, const Val<u32>& limit) {
        return read(span.input, entry, limit, block, [](const auto&...) {});
      },
      [&](const Val<u32>& entry, const Val<u32>& limit, const Val<OutputSizes>& before) {
        SequenceWriter sequences(span.bindings.sequences,
                                 span.job.first.sequences + before.sequences);
        read(span.input, entry, limit, block,
             [&](const Val<OutputSizes>& so_far, const Token& token) {
               sequences.put(to_sequence(plus(before, so_far), token));
             });
        sequences.finish();
      });
  const Val<bool> has_ended = last.stop == Stop::finished;
  if_(!has_ended, [&] {
    span.cursor.at = last.exit;
    span.stop = last.stop;
    span.stop_if(last.exit == block.available, Stop::needs_input);
    // A block of a stated size has had all the input that it asked for.
    const Val<bool> is_whole =
        end == block.available && !has(span.cursor.frame.flags, flag::ends_with_input);
    if_(span.stop == Stop::needs_input && is_whole, [&] { span.stop = Stop::bad_symbols; });
  });
  span.stop_if(span.guesses, Stop::reached_next_span);
  return has_ended;
}

Val<bool> take_stored(Span& span, const Val<u32>& end, const ToSequence& to_sequence) {
  const Val<u32> room = select(span.done.sequences < span.job.room.sequences,
                               span.job.room.bytes - span.done.bytes, 0);
  const Val<u32> bytes = min(min(end - span.cursor.at, span.left()), room);
  span.cursor.at += bytes;
  if_(span.writes && bytes != 0 && local_index() == 0, [&] {
    span.put_sequence(span.done.sequences, to_sequence(span.done, {bytes, span.cursor.at, 0, 0}));
  });
  span.done = plus(span.done, {{.bytes = bytes, .sequences = min(bytes, 1)}});
  span.keep_step();
  span.stop_if(span.cursor.at != end,
               select(span.left() == 0, Stop::needs_input, Stop::needs_room));
  return span.cursor.at == end;
}

SplitKernel split_kernel(std::string name, const std::function<void(Walk&)>& step) {
  const auto split = [step](const Parameters<SplitArguments>& p) {
    const Val<Job> job = p.jobs[global_index()];
    if_(job.spans <= 1, [] { return_(); });
    Walk walk(p.setup[0], job, p.input, first_cursor(p.setup[0], job), {});
    for_(0, max_split_steps, [&](const Val<u32>& steps) {
      const Val<Cursor> cursor = walk.cursor;
      const Val<u32> span = sections.span_at(job, cursor.at);
      break_if(cursor.at == job.input_end);
      step(walk);
      const Val<bool> leaves_section =
          !walk.is_running() || walk.left() == 0 || sections.span_at(job, walk.cursor.at) != span;
      if_(leaves_section && steps != 0,
          [&] { start_span(p.starts, p.work, span, global_index(), cursor); });
      break_if(!walk.is_running());
    });
  };
  return {std::move(name), {.workgroup_size = 32}, split};
}

}  // namespace

void read_up_to(const Limit& limit, const Var<ParsedSegment>& so_far,
                const std::function<void()>& read_token) {
  if (limit) {
    while_([&] { return so_far.exit < *limit; }, read_token);
    return;
  }
  loop([&] {
    read_token();
    break_();
  });
}

/// Among many lanes, some nearly always have one byte more and hardly any have two.
Val<u32> add_length_bytes(const Input& input, const Val<bool>& has_more, const Val<u32>& length,
                          Var<u32>& at, const Val<u32>& end) {
  Var<u32> first;
  if_(has_more, [&] { first = input.load8(at); });
  at += convert<u32>(has_more);
  Var<u32> sum = length + first;
  if_(first == 255, [&] {
    loop([&] {
      const Val<u32> word = input.load32(at);
      const Val<u32> full_bytes = min(ctz(~word) >> 3, 3);
      const Val<u32> last = (word >> (8 * full_bytes)) & 0xFF;
      sum += 255 * full_bytes + last;
      at += full_bytes + 1;
      break_if(last != 255 || at > end || sum > max_length);
    });
  });
  return sum;
}

void take_token(Var<ParsedSegment>& so_far, const Token& token, const Val<u32>& next,
                const OnToken& on_token) {
  on_token(so_far.size, token);
  so_far.size.bytes = add_sat(so_far.size.bytes, add_sat(token.literals, token.match_length));
  so_far.size.sequences += 1;
  so_far.exit = next;
}

Sequence sequence_of(const Span& span, const Val<OutputSizes>& before, const Token& token) {
  return span.sequence_of(
      {{.bytes = before.bytes + token.literals, .literals = token.literals_end}},
      token.match_length, token.offset);
}

Val<bool> decode_block(Span& span, ReadTokens read, const Val<u32>& end,
                       const ToSequence& to_sequence) {
  Var<bool> has_ended;
  if_(span.cursor.phase == Phase::stored, [&] {
    has_ended = take_stored(span, end, to_sequence);
  }).else_([&] { has_ended = decode_tokens(span, read, end, to_sequence); });
  return has_ended;
}

Visitor decoding_visitor(Span& span, ReadTokens read) {
  return {[&span, read](const Val<u32>& end) {
            return decode_block(span, read, end, std::bind_front(sequence_of, std::cref(span)));
          },
          std::bind_front(&Span::end_frame, &span)};
}

Visitor skipping_visitor(Walk& walk) {
  return {[&walk](const Val<u32>& end) {
            walk.stop_if(end > walk.job.input_end, Stop::needs_input);
            return walk.is_running();
          },
          [](const Val<u32>&) {}};
}

void go_on_in_block(Walk& walk, Ref<u32> left, const Visitor& visitor) {
  const Val<bool> has_size = left != rest_of_input;
  const Val<u32> end = select(has_size, add_sat(walk.cursor.at, left),
                              select(walk.setup.last != 0, walk.job.input_end, rest_of_input));
  const Val<u32> begin = walk.cursor.at;
  if_(visitor.block(end), [&] {
    walk.cursor.at = end;
    walk.cursor.phase = Phase::trailer;
  });
  left -= select(has_size, walk.cursor.at - begin, 0);
}

void end_frame(Walk& walk, const Val<u32>& checksum, const Visitor& visitor) {
  walk.need_room({{.frames = 1}});
  walk.then([&] {
    visitor.frame_end(checksum);
    walk.cursor.phase = Phase::next_frame;
  });
}

void run_span(Span& span, const std::function<void()>& step) {
  span.run([&] {
    span.stop_at_next_span([](const Val<Cursor>&) { return Val<bool>(true); });
    span.then(step);
  });
}

Kernels::Kernels(const std::string& format, Step step, ReadTokens read)
    : Kernels(
          format, [step](Walk& walk) { step(walk, skipping_visitor(walk)); },
          [step, read](Span& span) {
            run_span(span, [&] { step(span, decoding_visitor(span, read)); });
          }) {}

Kernels::Kernels(const std::string& format, const std::function<void(Walk&)>& pass_over,
                 const std::function<void(Span&)>& decode_span)
    : split(split_kernel(format + "_split", pass_over)),
      decode(span_kernel(format + "_decode", {.workgroup_size = lanes, .resident_groups = 8},
                         sections, decode_span)) {}

}  // namespace billow::codec::byte_tokens
