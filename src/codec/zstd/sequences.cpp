/// The sequences section of each block (RFC 8878, 3.1.1.3.2). Only the walk of the three states is
/// serial. One lane does just that, for a row of sequences at a time; then each lane takes one of
/// them, reads its extra bits, and joins a scan for positions and repeat offsets.

#include "codec/bits/input_window.hpp"
#include "codec/zstd/kernels.hpp"
#include "codec/zstd/repeats.hpp"
#include "codec/zstd/sequence_tables.hpp"
#include "parallel/scan.hpp"

namespace billow::codec::zstd {
namespace {

constexpr u32 lanes = 32;
/// The extra bits of an offset and of two lengths, and the bits of three states.
constexpr u32 max_sequence_bits = 31 + 16 + 16 + 9 + 9 + 8;
/// With the word that is read below the last of them.
constexpr u32 row_bits = (lanes * max_sequence_bits) + 32;
constexpr u32 window_bits = 2 * row_bits;

/// The cells of the three states, and the bit above the sequence's own, counted in the window.
struct States {
  Val<u32> literal_length;
  Val<u32> offset;
  Val<u32> match_length;
  Val<u32> top;

  static States unpack(const Val<Vec4<u32>>& packed) {
    return {packed.x, packed.y, packed.z, packed.w};
  }
  Val<Vec4<u32>> pack() const { return {{literal_length, offset, match_length, top}}; }
};

/// What a run of sequences does.
BILLOW_STRUCT(Effect, (u32, bytes), (u32, literals), (Repeats, repeats));

Val<Effect> then(const Val<Effect>& earlier, const Val<Effect>& later) {
  return {{earlier.bytes + later.bytes, earlier.literals + later.literals,
           compose(earlier.repeats, later.repeats)}};
}

class Decoder {
 public:
  explicit Decoder(Span& span)
      : span_(span), window_(span.input.words(), window_bits), row_("row", lanes) {}

  /// Returns the bytes that the block produces.
  Val<u32> decode(const Val<Block>& block) {
    Var<Effect> so_far = Val<Effect>{{.repeats = span_.cursor.repeats}};
    if_(block.sequences != 0, [&] {
      const Val<u32> bottom = 8 * tables_.load(span_, block);
      const Val<u32> top = backward_start(block.end, span_.input.load8(block.end - 1));
      span_.stop_if(top < bottom, Stop::bad_symbols);
      span_.then([&] { decode_rows(block, bottom, top, so_far); });
    });
    const Val<u32> bytes = so_far.bytes + (block.literals.count - so_far.literals);
    span_.stop_if(so_far.literals > block.literals.count || bytes > span_.cursor.frame.max_block,
                  Stop::bad_symbols);
    span_.need_room({{.bytes = bytes}});
    span_.then([&] { span_.cursor.repeats = so_far.repeats; });
    return bytes;
  }

 private:
  void decode_rows(const Val<Block>& block, const Val<u32>& bottom, const Val<u32>& top,
                   Var<Effect>& so_far) {
    Var<u32> origin = window_.load(top - window_bits, window_bits);
    Var<Vec4<u32>> next =
        parallel::on_one_lane<Vec4<u32>>([&] { return first_states(top - origin).pack(); });
    Var<u32> left_over;
    for_(0, block.sequences, lanes, [&](const Val<u32>& first) {
      if_(next.w < row_bits, [&] {
        const Val<u32> position = origin + next.w;
        origin = window_.load(position - window_bits, window_bits);
        next.w = position - origin;
      });
      const Val<u32> count = min(block.sequences - first, lanes);
      next = parallel::on_one_lane<Vec4<u32>>([&] { return walk_states(next, count); });
      so_far = finish_row(so_far, first, count);
      break_if(so_far.bytes > span_.cursor.frame.max_block);
      // The last sequence moves no state, so the stream ends with its extra bits.
      if_(first + lanes >= block.sequences, [&] {
        const States last = States::unpack(uniform_load(row_[count - 1]));
        left_over = origin + next.w +
                    Cell::state_bits.of(last.literal_length + last.offset + last.match_length) -
                    bottom;
      });
    });
    span_.stop_if(left_over != 0, Stop::bad_symbols);
  }

  States first_states(const Val<u32>& top) const {
    Var<u32> position = top;
    const auto start = [&](Table table) {
      position -= tables_.log(table);
      return tables_.cell(table, low_bits(window_.peek(position), tables_.log(table)));
    };
    return {start(Table::literal_lengths), start(Table::offsets), start(Table::match_lengths),
            position};
  }

  /// Notes the states of `count` sequences in the row, and returns those that follow.
  Val<Vec4<u32>> walk_states(const Val<Vec4<u32>>& first, const Val<u32>& count) const {
    Var<Vec4<u32>> packed = first;
    const auto advance = [&](const Val<u32>& number) {
      const States now = States::unpack(packed);
      row_.unchecked(number) = now.pack();
      const Val<u32> sums = now.literal_length + now.offset + now.match_length;
      const Val<u32> below_extras = now.top - Cell::extra_bits.of(sums);
      const Val<u32> for_literals = window_.peek(below_extras - 32);
      const Val<u32> for_match = for_literals << now.literal_length;
      const Val<u32> for_offset = for_match << now.match_length;
      packed = States{tables_.cell_after(now.literal_length, for_literals),
                      tables_.cell_after(now.offset, for_offset),
                      tables_.cell_after(now.match_length, for_match),
                      below_extras - Cell::state_bits.of(sums)}
                   .pack();
    };
    constexpr u32 unrolled = 8;
    for_(0, count & ~(unrolled - 1), unrolled, [&](const Val<u32>& number) {
      for (u32 step = 0; step < unrolled; ++step) {
        advance(number + step);
      }
    });
    for_(count & ~(unrolled - 1), count, advance);
    return packed;
  }

  /// Writes the row's sequences, and returns the effect of the block up to its end.
  Val<Effect> finish_row(const Val<Effect>& before, const Val<u32>& first,
                         const Val<u32>& count) const {
    const Val<bool> is_mine = local_index() < count;
    const States states = States::unpack(row_.unchecked(min(local_index(), count - 1)));
    Var<u32> position = states.top;
    const auto value = [&](Table table, const Val<u32>& cell) {
      const Val<u32> bits = Cell::extra_bits.of(cell);
      position -= bits;
      return tables_.baseline(table, cell) + low_bits(window_.peek(position), bits);
    };
    const Val<u32> offset_value = value(Table::offsets, states.offset);
    const Val<u32> match_length = value(Table::match_lengths, states.match_length);
    const Val<u32> literal_length = value(Table::literal_lengths, states.literal_length);

    const Val<Effect> own{{literal_length + match_length, literal_length,
                           repeats_after(offset_value, literal_length)}};
    const Val<Effect> mine = select(is_mine, own, constant(Effect{.repeats = same_repeats}));
    const parallel::Scanned<Effect> scanned =
        parallel::workgroup_scan(select(local_index() == 0, then(before, mine), mine), then);
    if_(is_mine && span_.writes, [&] {
      const Val<Effect> through = scanned.inclusive;
      span_.put_match(plus(span_.done, {{through.bytes - match_length, through.literals,
                                         first + local_index()}}),
                      match_length, through.repeats.first);
    });
    return scanned.total;
  }

  Span& span_;
  SequenceTables tables_;
  InputWindow window_;
  SharedArray<Vec4<u32>> row_;
};

}  // namespace

const Kernel decode_sequences = span_kernel(
    "zstd_sequences", {.workgroup_size = lanes, .resident_groups = 24}, {}, [](Span& span) {
      if_(span.slot != span.job.first_span, [&] { span.cursor.repeats = constant(same_repeats); });
      Decoder decoder(span);
      const Visitor visitor{[&](const Val<Block>& block) { return decoder.decode(block); },
                            [&](const Val<u32>& checksum) { span.end_frame(checksum); }};
      span.run([&] { step(span, visitor); });
    });

}  // namespace billow::codec::zstd
