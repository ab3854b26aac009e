/// The literals section of each block (RFC 8878, 3.1.1.3.1).

#include "codec/bits/input_cache.hpp"
#include "codec/formats/zstd/frames.hpp"
#include "codec/formats/zstd/huffman.hpp"
#include "codec/formats/zstd/kernels.hpp"
#include "codec/lz/span.hpp"
#include "parallel/speculate.hpp"
#include "parallel/workgroup.hpp"

namespace billow::codec::zstd {
namespace {

/// Longer segments fall into step in fewer rounds, and shorter ones keep more lanes busy.
constexpr u32 min_segment_bits = 64;
constexpr u32 max_segment_bits = 256;

u32 cache_bits() {
  return workgroup_size() * max_segment_bits;
}

/// Positions count bits down from the top of the cache. Nothing stops a lane.
BILLOW_STRUCT(Symbols, (u32, exit), (u32, stop), (u32, count));

class LiteralDecoder {
 public:
  explicit LiteralDecoder(Span& span)
      : span_(span), cache_(span.input.words(), cache_bits() + 32) {}

  void decode(const Val<Block>& block) {
    const Val<Literals> literals = block.literals;
    if_(literals.coding <= Coding::rle, [&] {
      const Val<u32> repeated = span_.input.load8(literals.begin) * 0x01010101;
      span_.put_literals(literals.count, [&](const Val<u32>& offset) {
        return select(literals.coding == Coding::raw, span_.input.load32(literals.begin + offset),
                      repeated);
      });
    }).else_([&] {
      const Val<TableSource> source = block.tables.huffman;
      if_(source.at != loaded_, [&] {
        table_end_ = table_.load(
            [&](const Val<u32>& index) { return span_.description_word(source, index); },
            source.at & ~in_context);
        loaded_ = source.at;
        span_.spend(effort::tables);
      });
      const Val<u32> begin = select(literals.coding == Coding::huffman, table_end_, literals.begin);
      span_.stop_if(table_end_ == parallel::none || begin >= literals.end, Stop::bad_table);
      span_.then([&] { decode_streams(literals, begin); });
    });
  }

 private:
  void decode_streams(const Val<Literals>& literals, const Val<u32>& begin) {
    const Val<bool> has_four = literals.has_four_streams != 0;
    const Val<u32> streams = select(has_four, 4, Val<u32>(1));
    const Val<u32> share = select(has_four, (literals.count + 3) >> 2, literals.count);
    span_.stop_if(has_four && literals.count < 6, Stop::bad_block_header);
    Var<u32> from = begin + value_if(has_four, jump_table_bytes);
    for_(0, streams, [&](const Val<u32>& stream) {
      const Val<u32> to = select(stream + 1 == streams, literals.end,
                                 from + span_.input.load16(begin + 2 * stream));
      span_.stop_if(to <= from || to > literals.end, Stop::bad_block_header);
      break_if(!span_.is_running());
      decode_stream(from, to, span_.job.first.literals + span_.done.literals + stream * share,
                    min(share, literals.count - stream * share));
      from = to;
    });
  }

  /// Decodes `count` literals, backwards from `end`, to the scratch from `first` on.
  void decode_stream(const Val<u32>& begin, const Val<u32>& end, const Val<u32>& first,
                     const Val<u32>& count) {
    const Val<u32> bottom = 8 * begin;
    Var<u32> top = backward_start(end, span_.input.load8(end - 1));
    Var<u32> done;
    while_([&] { return top > bottom && done <= count; },
           [&] {
             // The steps that the stream takes are all about as long.
             const Val<u32> left = top - bottom;
             const Val<u32> segments = workgroup_size() * (1 + (left - 1) / cache_bits());
             const Val<u32> segment_bits = max(1 + (left - 1) / segments, min_segment_bits);
             const Val<u32> covered = min(left, workgroup_size() * segment_bits);
             const Val<u32> highest_peek = top - 32 - cache_.load(top - covered - 32, covered + 32);
             const auto parse = [&](const Val<u32>& entry, const Val<u32>& limit,
                                    const auto& on_literal) {
               Var<Symbols> so_far = Val<Symbols>{{.exit = entry}};
               while_([&] { return so_far.exit < limit; },
                      [&] {
                        const HuffmanTable::Entry found =
                            table_.decode(cache_.peek(highest_peek - so_far.exit));
                        on_literal(found.literal);
                        so_far.exit += found.bits;
                        so_far.count += 1;
                      });
               return Val<Symbols>(so_far);
             };
             const auto found = parallel::speculate<Symbols>(
                 0, covered, segment_bits, [&](const Val<u32>& entry, const Val<u32>& limit) {
                   return parse(entry, limit, [](const Val<u32>&) {});
                 });
             const Val<u32> own = select(found.is_confirmed(), found.stretch.count, 0);
             const Scanned<u32> scanned = workgroup_scan(own);
             if_(own != 0 && done + scanned.total <= count, [&] {
               ByteWriter writer(span_.bindings.literals, first + done + scanned.inclusive - own);
               parse(found.entry, found.limit,
                     [&](const Val<u32>& literal) { writer.put(literal); });
               writer.finish();
             });
             done += scanned.total;
             top = sub_sat(top, parallel::broadcast(found.stretch.exit, found.last_lane));
           });
    span_.stop_if(top != bottom || done != count, Stop::bad_symbols);
  }

  Span& span_;
  HuffmanTable table_;
  InputCache cache_;
  Var<u32> loaded_;  ///< The source of the table. None is at zero.
  Var<u32> table_end_;
};

void write_literals(Span& span) {
  LiteralDecoder decoder(span);
  const Visitor visitor{[&](const Val<Block>& block) {
                          decoder.decode(block);
                          return Val<u32>(0);
                        },
                        [&](const Val<u32>&) { span.done.frames += 1; }};
  span.run_ahead([&] { step(span, visitor); });
}

}  // namespace

const SpanKernels& decode_literals() {
  static const SpanKernels kernels("zstd_literals",
                                   {{{.workgroup_size = 32, .resident_groups = 28},
                                     {.workgroup_size = 128, .resident_groups = 12},
                                     {.workgroup_size = 512, .resident_groups = 4}}},
                                   {}, write_literals);
  return kernels;
}

}  // namespace billow::codec::zstd
