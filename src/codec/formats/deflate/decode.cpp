#include "codec/formats/deflate/kernels.hpp"
#include "codec/formats/deflate/symbols.hpp"
#include "codec/formats/deflate/wrappers.hpp"

namespace billow::codec::deflate {
namespace {

/// No header has this source, since a byte has no bit 8.
constexpr TableSource fixed_codes{.at = in_context, .detail = 8};
/// A guess has this far to fall into step.
constexpr u32 warm_up_bits = 5 * segment_bits;

class BlockDecoder {
 public:
  explicit BlockDecoder(Span& span) : span_(span), symbols_(span, codes_) {}

  void step() {
    const Val<Phase> phase = span_.cursor.phase;
    span_.stop_at_next_span([&](const Val<Cursor>& start) { return has_same_state(start); });
    span_.then([&] {
      Walk::choose({{phase <= Phase::next_frame, [&] { read_header(span_); }},
                    {phase == Phase::block || phase == Phase::symbols, [&] { read_block(); }},
                    {phase == Phase::stored, [&] { copy_stored(); }},
                    {phase == Phase::trailer, [&] { read_trailer(span_); }}});
    });
  }

 private:
  Val<bool> has_same_state(const Val<Cursor>& other) const {
    const Val<State> own = span_.state<State>();
    const Val<State> theirs = state_of<State>(other.state);
    const Val<bool> has_same_codes =
        own.codes.at == theirs.codes.at && own.codes.detail == theirs.codes.detail;
    return own.is_last_block == theirs.is_last_block &&
           (other.phase != Phase::symbols || has_same_codes);
  }

  /// Starts a block, or goes on with one (RFC 1951, 3.2.3).
  void read_block() {
    const Val<bool> is_new = span_.cursor.phase == Phase::block;
    const Val<u32> input_end = 8 * span_.job.input_end;
    Var<Cursor> next = Val<Cursor>(span_.cursor);
    if_(is_new, [&] { read_block_type(next); });

    const Val<TableSource> source = state_in<State>(next.state).codes;
    const Val<bool> is_fixed = source.detail == fixed_codes.detail;
    const Val<bool> is_loaded = has_codes_ && (!is_new || (is_fixed && has_fixed_codes_));
    if_(span_.is_running() && next.phase == Phase::symbols && !is_loaded, [&] {
      const Words words = [&](const Val<u32>& index) {
        return description_word(source, span_.bindings.input, span_.bindings.context, index);
      };
      const Val<HeaderEnd> header =
          codes_.load(is_fixed, words, 8 * (source.at & ~in_context) + source.detail);
      span_.spend(effort::tables);
      has_codes_ = true;
      has_fixed_codes_ = is_fixed;
      if_(is_new && !is_fixed, [&] {
        span_.stop_if(header.position > input_end, Stop::needs_input);
        span_.stop_if(header.is_valid == 0, Stop::bad_table);
        move_to_bit(next, header.position);
      });
    });
    span_.then([&] {
      span_.cursor = next;
      if_(next.phase == Phase::symbols, [&] { read_symbols(is_fixed); });
    });
  }

  void read_symbols(const Val<bool>& is_fixed) {
    const Val<u32> until = span_.next_start_in_block();
    if_(span_.guesses, [&] {
      span_.stop_if(bit_position(span_.cursor) + warm_up_bits > until, no_guess);
      move_to_bit(span_.cursor, until - warm_up_bits);
    });
    span_.then([&] { symbols_.step(is_fixed, until); });
    span_.stop_if(span_.guesses, Stop::reached_next_span);
  }

  void read_block_type(Var<Cursor>& next) {
    const Val<u32> after = bit_position(next) + block_header::bits;
    const Val<u32> header = span_.input.load16(next.at) >> next.bit;
    const Val<u32> type = block_header::btype.of(header);
    span_.stop_if(after > 8 * span_.job.input_end, Stop::needs_input);
    span_.stop_if(type == BlockType::reserved, Stop::bad_block_header);
    state_in<State>(next.state).is_last_block = block_header::bfinal.of(header);
    if_(type == BlockType::stored, [&] {
      move_to_bit(next, (after + 7) & ~7U);
      next.phase = Phase::stored;
    }).else_([&] {
      move_to_bit(next, after);
      next.phase = Phase::symbols;
      state_in<State>(next.state).codes = select(type == BlockType::fixed, constant(fixed_codes),
                                                 Val<TableSource>{{next.at, next.bit}});
    });
  }

  /// RFC 1951, 3.2.4.
  void copy_stored() {
    const Val<u32> lengths = span_.input.load32(span_.cursor.at);
    const Val<u32> length = lengths & 0xFFFF;
    const Val<OutputSizes> size{{.bytes = length, .literals = length}};
    span_.need(4);
    span_.stop_if(length != ~lengths >> 16, Stop::bad_block_header);
    span_.need(4 + length);
    span_.need_room(size);
    span_.then([&] {
      span_.put_literals(length, [&](const Val<u32>& offset) {
        return span_.input.load32(span_.cursor.at + 4 + offset);
      });
      span_.done = plus(span_.done, size);
      span_.cursor.at += 4 + length;
      span_.cursor.phase = phase_after_block(span_);
    });
  }

  Span& span_;
  BlockCodes codes_;
  SymbolDecoder symbols_;
  Var<bool> has_codes_;
  Var<bool> has_fixed_codes_;
};

/// RFC 1951, 3.2.4. After a stored block, the next header starts at a whole byte.
Val<bool> walk_stored_blocks(const Input& input, const Val<DeviceChunk>& chunk,
                             const OnStored& on_stored) {
  const Val<u32> end = chunk.input_offset + chunk.input_size;
  Var<u32> at = chunk.input_offset;
  Var<bool> has_ended;
  while_(
      [&] { return at < end && !has_ended; },
      [&] {
        const Val<u32> header = input.load8(at);
        const Val<u32> lengths = input.load32(at + 1);
        const Val<u32> length = lengths & 0xFFFF;
        break_if(block_header::btype.of(header) != BlockType::stored || length != ~lengths >> 16);
        on_stored(at + 5, length);
        at += 5 + length;
        has_ended = block_header::bfinal.of(header) != 0;
      });
  return has_ended && at == end;
}

}  // namespace

const SpanKernels& decode_spans() {
  static const SpanKernels kernels("deflate_decode",
                                   {{{.workgroup_size = 32, .resident_groups = 20},
                                     {.workgroup_size = lanes, .resident_groups = 8},
                                     {.workgroup_size = 2 * lanes, .resident_groups = 4}}},
                                   sections, [](Span& span) {
                                     BlockDecoder decoder(span);
                                     span.run([&] { decoder.step(); });
                                   });
  return kernels;
}

const DirectKernel& copy_stored_chunks() {
  static const DirectKernel kernel("deflate", walk_stored_blocks);
  return kernel;
}

}  // namespace billow::codec::deflate
