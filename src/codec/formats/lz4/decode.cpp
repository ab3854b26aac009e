/// The LZ4 block format, by lane speculation over its tokens.

#include "codec/checksum/xxhash.hpp"
#include "codec/formats/lz4/frames.hpp"
#include "codec/formats/lz4/kernels.hpp"
#include "codec/lz/segments.hpp"
#include "parallel/workgroup.hpp"

namespace billow::codec::lz4 {
namespace {

/// A guess has this far to fall into step.
constexpr u32 warm_up_bytes = 1024;
constexpr u32 min_match = 4;
/// No job has room for more, so no lane need read a length to its end.
constexpr u32 max_length = max_job_output;
constexpr u32 hashed_bytes_per_effort = 512;
/// After a match's length come at least a token and the five literals that end every block.
constexpr u32 min_after_match = 6;

struct Token {
  Val<u32> literals;
  Val<u32> literals_end;
  Val<u32> match_length;
};

/// A length whose four bits are all set goes on in bytes, up to one that is not 255.
Val<u32> read_length(const Input& input, const Val<u32>& nibble, Var<u32>& at,
                     const Val<u32>& end) {
  Var<u32> length = nibble;
  if_(nibble == 15, [&] {
    loop([&] {
      const Val<u32> word = input.load32(at);
      const Val<u32> full_bytes = min(ctz(~word) >> 3, 3);
      const Val<u32> last = (word >> (8 * full_bytes)) & 0xFF;
      length = add_sat(length, 255 * full_bytes + last);
      at += full_bytes + 1;
      break_if(last != 255 || at > end || length > max_length);
    });
  });
  return length;
}

/// Reads the sequences that start before `limit`, in a block that ends at `end`. It starves on one
/// that passes `available`, which is no further.
template <class OnToken>
Val<ParsedSegment> parse(const Input& input, const Val<u32>& entry, const Val<u32>& limit,
                         const Val<u32>& end, const Val<u32>& available, const OnToken& on_token) {
  Var<ParsedSegment> so_far = Val<ParsedSegment>{{.exit = entry}};
  while_(
      [&] { return so_far.exit < limit; },
      [&] {
        const Val<u32> token = input.load8(so_far.exit);
        Var<u32> at = so_far.exit + 1;
        const Val<u32> literals = read_length(input, token >> 4, at, available);
        const Val<u32> literals_end = at + min(literals, available);
        at = literals_end + 2;
        Var<u32> match_length = add_sat(read_length(input, token & 15, at, available), min_match);
        if_(at + min_after_match > available || max(literals, match_length) > max_length, [&] {
          if_(max(literals, select(literals_end < available, match_length, 0)) > max_length, [&] {
            so_far.stop = Stop::needs_room;
            break_();
          });
          so_far.stop =
              select(literals_end == end && end == available, Stop::finished, Stop::needs_input);
          break_if(so_far.stop == Stop::needs_input || literals == 0);
          match_length = 0;
        });
        on_token(Val<OutputSizes>(so_far.size), Token{literals, literals_end, match_length});
        so_far.size.bytes = add_sat(so_far.size.bytes, add_sat(literals, match_length));
        so_far.size.sequences += 1;
        so_far.exit = at;
      });
  return so_far;
}

/// `before` is what the job has produced before the token, and `block_start` before its block.
void put_token(const Span& span, const Val<OutputSizes>& before, const Token& token,
               const Val<u32>& block_start) {
  const Val<u32> in_block = before.bytes + token.literals - block_start;
  const Val<u32> offset = span.input.load16(token.literals_end);
  // Resolve knows nothing of blocks, but rejects a match with an offset of zero.
  const Val<bool> leaves_block = token.match_length != 0 &&
                                 has(span.cursor.frame.flags, flag::independent_blocks) &&
                                 offset > in_block;
  const Val<bool> is_bad =
      leaves_block || in_block + token.match_length > span.cursor.frame.max_block;
  const Val<u32> literals = select(is_bad, 0, token.literals);
  span.put_match({{.bytes = before.bytes + literals,
                   .literals = token.literals_end,
                   .sequences = before.sequences}},
                 token.literals - literals + token.match_length, select(is_bad, 0, offset));
}

Val<bool> decode_tokens(Span& span, const Val<u32>& end, const Val<u32>& block_start) {
  const Val<u32> available = min(end, span.job.input_end);
  const Val<u32> until = min(span.next_start_in_block() >> 3, available);
  if_(span.guesses, [&] { span.cursor.at = max(span.cursor.at, sub_sat(until, warm_up_bytes)); });
  const Val<ParsedSegment> last = parse_segments(
      span, span.cursor.at, until, segment_bytes,
      [&](const Val<u32>& entry, const Val<u32>& limit) {
        return parse(span.input, entry, limit, end, available, [](const auto&...) {});
      },
      [&](const Val<u32>& entry, const Val<u32>& limit, const Val<OutputSizes>& before) {
        parse(span.input, entry, limit, end, available,
              [&](const Val<OutputSizes>& so_far, const Token& token) {
                put_token(span, plus(before, so_far), token, block_start);
              });
      });
  const Val<bool> has_ended = last.stop == Stop::finished;
  if_(!has_ended, [&] {
    span.cursor.at = last.exit;
    span.stop = last.stop;
    span.stop_if(last.exit == available, Stop::needs_input);
    // In a frame, the block has had all the input that it asked for.
    if_(span.stop == Stop::needs_input && end == available && span.setup.format == Format::lz4,
        [&] { span.stop = Stop::bad_symbols; });
  });
  span.stop_if(span.guesses, Stop::reached_next_span);
  return has_ended;
}

Val<bool> take_stored(Span& span, const Val<u32>& end, const Val<u32>& block_start) {
  const Val<u32> room = select(span.done.sequences < span.job.room.sequences,
                               span.job.room.bytes - span.done.bytes, 0);
  const Val<u32> bytes = min(min(end - span.cursor.at, span.left()), room);
  span.cursor.at += bytes;
  if_(span.writes && bytes != 0 && local_index() == 0,
      [&] { put_token(span, span.done, {bytes, span.cursor.at, 0}, block_start); });
  span.done = plus(span.done, {{.bytes = bytes, .sequences = min(bytes, 1)}});
  span.keep_step();
  span.stop_if(span.cursor.at != end,
               select(span.left() == 0, Stop::needs_input, Stop::needs_room));
  return span.cursor.at == end;
}

Val<bool> decode_block(Span& span, const Val<u32>& end) {
  const auto before_span = [&](const Val<u32>& number) {
    return span.bindings.starts[span.job.first_span + number].before.bytes;
  };
  Ref<OpenBlock> block = span.cursor.block;
  if_(block.span == no_span, [&] {
    block.span = span.number - span.job.first_span;
    block.lead = before_span(block.span) - span.done.bytes;
  });
  const Val<u32> block_start = before_span(block.span) - block.lead;
  Var<bool> has_ended;
  if_(span.cursor.phase == Phase::stored, [&] {
    has_ended = take_stored(span, end, block_start);
  }).else_([&] { has_ended = decode_tokens(span, end, block_start); });
  return has_ended;
}

void verify_block(Span& span, const Val<u32>& begin, const Val<u32>& end) {
  if_(span.measures && span.setup.verify != 0, [&] {
    const Val<u32> hash =
        parallel::on_one_lane<u32>([&] { return xxh32(span.input, begin, end - begin); });
    span.stop_if(hash != span.input.load32(end), Stop::bad_checksum);
    span.spend((end - begin) / hashed_bytes_per_effort);
  });
}

}  // namespace

const Kernel decode_spans =
    span_kernel("lz4_decode", {.workgroup_size = lanes}, {.bytes = section_bytes}, [](Span& span) {
      const Visitor visitor{
          [&](const Val<u32>& begin, const Val<u32>& end) { verify_block(span, begin, end); },
          [&](const Val<u32>& end) { return decode_block(span, end); },
          [&](const Val<u32>& checksum) { span.end_frame(checksum); }};
      span.run([&] {
        span.stop_at_next_span();
        span.then([&] { step(span, visitor); });
      });
    });

}  // namespace billow::codec::lz4
