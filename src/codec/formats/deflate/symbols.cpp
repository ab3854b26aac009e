#include "codec/formats/deflate/symbols.hpp"

#include "codec/lz/sequence_writer.hpp"

namespace billow::codec::deflate {
namespace {

using enum Symbol::Kind;

constexpr u32 max_token_bits = 48;
/// The header of a fixed block that is not the last.
constexpr u32 another_fixed_block = 0b010;

u32 cache_bits() {
  return workgroup_size() * segment_bits;
}

}  // namespace

SymbolDecoder::SymbolDecoder(Span& span, const BlockCodes& codes)
    : span_(span),
      codes_(codes),
      cache_(span.input.words(), cache_bits() + max_token_bits),
      reach_(cache_bits()) {}

/// Reads the tokens that start before `limit` (RFC 1951, 3.2.5). With `joins_blocks`, it runs on
/// from one fixed block into the next, however short they are.
template <class OnLiteral, class OnMatch>
Val<ParsedSegment> SymbolDecoder::parse(const Val<u32>& entry, const Val<u32>& limit,
                                        const Val<u32>& input_end, const Val<bool>& joins_blocks,
                                        const OnLiteral& on_literal,
                                        const OnMatch& on_match) const {
  Var<ParsedSegment> so_far = Val<ParsedSegment>{{.exit = entry}};
  while_([&] { return so_far.exit < limit; },
         [&] {
           const Val<u32> word = cache_.peek(so_far.exit);
           const Symbol symbol = codes_.length_at(word);
           Var<u32> next = so_far.exit + symbol.bits();
           Var<u32> distance;
           Var<bool> is_token = symbol.is_token();
           if_(symbol.is(match), [&] {
             const Val<u32> more = cache_.peek(next);
             const Symbol second = codes_.distance_at(more);
             distance = second.value(more);
             next += second.bits();
             is_token = second.is_token();
           });
           if_(!is_token || next > input_end, [&] {
             if_(joins_blocks && symbol.is(end) && next + 3 <= input_end &&
                     low_bits(cache_.peek(next), 3) == another_fixed_block,
                 [&] {
                   so_far.exit = next + 3;
                   continue_();
                 });
             so_far.stop =
                 select(next > input_end, Val<Stop>(Stop::needs_input),
                        select(symbol.is(end), Val<Stop>(Stop::finished), Stop::bad_symbols));
             so_far.exit = select(so_far.stop == Stop::finished, next, so_far.exit);
             break_();
           });
           const Val<u32> value = symbol.value(word);
           if_(symbol.is(match), [&] {
             on_match(Val<OutputSizes>(so_far.size), value, Val<u32>(distance));
             so_far.size.bytes += value;
             so_far.size.sequences += 1;
           }).else_([&] {
             on_literal(value);
             so_far.size.bytes += 1;
             so_far.size.literals += 1;
           });
           so_far.exit = next;
         });
  return so_far;
}

void SymbolDecoder::step(const Val<bool>& is_fixed, const Val<u32>& until) {
  const Val<u32> position = bit_position(span_.cursor);
  const Val<u32> covered = min(reach_, min(until, 8 * span_.job.input_end) - position);
  const Val<u32> origin = cache_.load(position, covered + max_token_bits);
  const Val<u32> begin = position - origin;
  const Val<u32> input_end = 8 * span_.job.input_end - origin;
  const Val<bool> joins_blocks = is_fixed && span_.state<State>().is_last_block == 0;
  const auto count = [&](const Val<u32>& entry, const Val<u32>& limit) {
    const auto ignore = [](const auto&...) {};
    return parse(entry, limit, input_end, joins_blocks, ignore, ignore);
  };
  // Writing sequences in pairs speeds up the second pass over split jobs, which mostly get the wide
  // kernel. It slows a job that is parsed in one pass by a few percent.
  const bool writes_pairs = workgroup_size() > lanes;
  const auto write = [&](const Val<u32>& entry, const Val<u32>& limit,
                         const Val<OutputSizes>& before) {
    ByteWriter literals(span_.bindings.literals, span_.job.first.literals + before.literals);
    SequenceWriter pairs(span_.bindings.sequences, span_.job.first.sequences + before.sequences);
    parse(
        entry, limit, input_end, joins_blocks,
        [&](const Val<u32>& literal) { literals.put(literal); },
        [&](const Val<OutputSizes>& so_far, const Val<u32>& length, const Val<u32>& distance) {
          const Sequence sequence = span_.sequence_of(plus(before, so_far), length, distance);
          if (writes_pairs) {
            pairs.put(sequence);
          } else {
            span_.put_sequence(before.sequences + so_far.sequences, sequence);
          }
        });
    literals.finish();
    if (writes_pairs) {
      pairs.finish();
    }
  };
  const Val<ParsedSegment> last =
      parse_segments(span_, begin, begin + covered, segment_bits, count, write);
  move_to_bit(span_.cursor, origin + last.exit);
  const Val<bool> ends_block = last.stop == Stop::finished;
  if_(ends_block, [&] { span_.cursor.phase = phase_after_block(span_); }).else_([&] {
    span_.stop = last.stop;
    span_.stop_if(last.exit == input_end, Stop::needs_input);
  });
  const Val<bool> was_short = ends_block && last.exit - begin < segment_bits;
  reach_ = select(was_short, segment_bits, Val<u32>(cache_bits()));
}

}  // namespace billow::codec::deflate
