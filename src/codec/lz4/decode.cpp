/// The LZ4 block format, by lane speculation over its tokens.

#include "codec/bits/field.hpp"
#include "codec/checksum/xxhash.hpp"
#include "codec/lz/framing.hpp"
#include "codec/lz/span.hpp"
#include "codec/lz4/frames.hpp"
#include "codec/lz4/kernels.hpp"
#include "parallel/scan.hpp"
#include "parallel/speculate.hpp"

namespace billow::codec::lz4 {
namespace {

constexpr u32 lanes = 128;
constexpr u32 segment_bytes = 256;
constexpr u32 min_match = 4;
/// After a match's length come at least a token and the five literals that end every block.
constexpr u32 min_after_match = 6;

/// A stop of `finished` is the end of the block.
BILLOW_STRUCT(Stretch, (u32, exit), (Stop, stop), (u32, bytes), (u32, sequences));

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
      break_if(last != 255 || at > end);
    });
  });
  return length;
}

/// Reads the sequences that start before `limit`, in a block that ends at `end`.
template <class OnToken>
Val<Stretch> parse(const Input& input, const Val<u32>& entry, const Val<u32>& limit,
                   const Val<u32>& end, const OnToken& on_token) {
  Var<Stretch> so_far = Val<Stretch>{{.exit = entry}};
  while_([&] { return so_far.exit < limit && so_far.stop == Stop::running; },
         [&] {
           const Val<u32> token = input.load8(so_far.exit);
           Var<u32> at = so_far.exit + 1;
           const Val<u32> literals = read_length(input, token >> 4, at, end);
           const Val<u32> literals_end = add_sat(at, literals);
           Var<u32> match_length;
           if_(literals_end < end, [&] {
             at = literals_end + 2;
             match_length = add_sat(read_length(input, token & 15, at, end), min_match);
             so_far.stop =
                 select(at + min_after_match > end, Val<Stop>(Stop::truncated), Stop::running);
           }).else_([&] {
             so_far.stop = select(literals_end == end, Val<Stop>(Stop::finished), Stop::truncated);
           });
           const Val<u32> length = add_sat(literals, match_length);
           if_(length != 0, [&] {
             on_token(Val<Stretch>(so_far), Token{literals, literals_end, match_length});
             so_far.bytes = add_sat(so_far.bytes, length);
             so_far.sequences += 1;
           });
           so_far.exit = at;
         });
  return so_far;
}

Val<Tally> tally_of(const Val<Stretch>& stretch) {
  return {{.bytes = stretch.bytes, .sequences = stretch.sequences}};
}

/// `before` is what the job has produced before the token.
void put_token(const Span& span, const Val<Tally>& before, const Token& token,
               const Val<u32>& block_start) {
  const Val<u32> match_begin = before.bytes + token.literals;
  const Val<u32> offset = span.input.load16(token.literals_end);
  // Resolve rejects an offset of zero, and knows nothing of blocks.
  const Val<bool> leaves_block =
      has(span.cursor.frame.flags, flag::independent_blocks) && offset > match_begin - block_start;
  span.put_match(
      {{.bytes = match_begin, .literals = token.literals_end, .sequences = before.sequences}},
      token.match_length, select(leaves_block, 0, offset));
}

/// Returns what the job has produced by the block's end.
Val<Tally> decode_tokens(Span& span, const Block& block) {
  Var<Tally> done = Val<Tally>(span.done);
  Var<Stretch> last = Val<Stretch>{{.exit = block.begin}};
  span.stop_if(block.begin == block.end, Stop::starved);
  while_(
      [&] { return span.is_running() && last.stop == Stop::running; },
      [&] {
        const auto found = parallel::speculate<Stretch>(
            last.exit, block.end, segment_bytes, [&](const Val<u32>& entry, const Val<u32>& limit) {
              return parse(span.input, entry, limit, block.end, [](const auto&...) {});
            });
        const Val<Tally> own = select(found.is_confirmed(), tally_of(found.stretch), Val<Tally>{});
        const parallel::Scanned<Tally> scanned = parallel::workgroup_scan(own, sum);
        const Val<Tally> before = difference(sum(done, scanned.inclusive), own);
        last = parallel::broadcast(found.stretch, found.last_lane);
        done = sum(done, scanned.total);
        span.stop_if(last.stop == Stop::truncated, Stop::starved);
        span.stop_if(done.bytes - span.done.bytes > span.cursor.frame.max_block, Stop::bad_symbols);
        span.stop_if(!fits(done, span.job.room), Stop::full);
        if_(span.is_running() && span.writes && found.is_confirmed(), [&] {
          parse(span.input, found.entry, found.limit, block.end,
                [&](const Val<Stretch>& so_far, const Token& token) {
                  put_token(span, plus(before, tally_of(so_far)), token, span.done.bytes);
                });
        });
      });
  // In a frame, the block has all the input that it asked for.
  span.stop = select(span.stop == Stop::starved && span.setup.format == Format::lz4,
                     Val<Stop>(Stop::bad_symbols), span.stop);
  return done;
}

Val<Tally> decode_stored(Span& span, const Block& block) {
  const Val<u32> bytes = block.end - block.begin;
  const Val<Tally> size{{.bytes = bytes, .sequences = min(bytes, 1)}};
  span.need_room(size);
  if_(span.is_running() && span.writes && bytes != 0 && local_index() == 0,
      [&] { put_token(span, span.done, {bytes, block.end, 0}, 0); });
  return sum(span.done, size);
}

void decode_block(Span& span, const Block& block) {
  if_(span.measures && span.setup.verify != 0 &&
          has(span.cursor.frame.flags, flag::block_checksums),
      [&] {
        const Val<u32> hash = parallel::on_one_lane<u32>(
            [&] { return xxh32(span.input, block.begin, block.end - block.begin); });
        span.stop_if(hash != span.input.load32(block.end), Stop::bad_checksum);
      });
  Var<Tally> done;
  if_(block.is_stored, [&] { done = decode_stored(span, block); }).else_([&] {
    done = decode_tokens(span, block);
  });
  span.then([&] { span.done = done; });
}

}  // namespace

const Kernel split_spans = split_kernel(
    "lz4_split", [](Walk& walk) { step(walk, {[](const Block&) {}, [](const Val<u32>&) {}}); });

const Kernel decode_spans = span_kernel("lz4_decode", lanes, [](Span& span) {
  span.run([&] {
    step(span, {[&](const Block& block) { decode_block(span, block); },
                [&](const Val<u32>& checksum) { span.end_frame(checksum); }});
  });
});

}  // namespace billow::codec::lz4
