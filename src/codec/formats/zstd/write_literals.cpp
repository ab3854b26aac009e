/// One kernel gathers a block's literals. The next writes its literals section: with a Huffman code
/// where that pays, and otherwise raw or as a run.

#include "codec/entropy/code_builder.hpp"
#include "codec/entropy/fse_encoder.hpp"
#include "codec/formats/zstd/spec.hpp"
#include "codec/formats/zstd/write_blocks.hpp"
#include "codec/lz/matched_block.hpp"
#include "parallel/workgroup.hpp"

namespace billow::codec::zstd {
namespace {

using parallel::share_out;

constexpr Alphabet byte_values{0, 256};
constexpr u32 fewest_coded_literals = 32;
constexpr u32 fewest_for_four_streams = 256;
/// More weights than this are smaller as FSE than as four bits each.
constexpr u32 most_direct_weights = 32;
constexpr u32 max_header_bytes = 5;

void gather_block_literals(const Parameters<SpellArguments>& p) {
  const MatchedBlock block(p.matched);
  const Val<u32> count =
      block.spell(block.matches() + 1,
                  {.size = [](const Val<BlockSequence>& sequence) { return sequence.literals; },
                   .unit = std::bind_front(&MatchedBlock::literal, &block)},
                  p.words);
  if_(local_index() == 0, [&] { p.bodies[group_index()] = Val<BlockBody>{{.symbols = count}}; });
}

BILLOW_ARGUMENTS(LiteralSectionArguments, (In<InputBlock>, blocks), (In<u32>, literals),
                 (InOut<u32>, body_words), (InOut<BlockBody>, bodies));

BILLOW_STRUCT(CodeSummary, (u32, last_symbol), (u32, longest), (u32, total_bits));

class LiteralsWriter {
 public:
  explicit LiteralsWriter(const Parameters<LiteralSectionArguments>& p)
      : p_(p),
        count_(parallel::on_one_lane<u32>([&] { return p.bodies[group_index()].symbols; })),
        stream_{p.body_words, first_scratch_word(p.blocks[group_index()])} {}

  void run() const {
    count_values();
    const Val<bool> is_run =
        parallel::on_one_lane<u32>([&] {
          return convert<u32>(count_ > 1 && [&] { return counts_[literal(0)] == count_; });
        }) != 0;
    Var<u32> bytes;
    if_(count_ >= fewest_coded_literals && !is_run, [&] { bytes = write_coded(); });
    if_(bytes == 0, [&] { bytes = write_plain(is_run); });
    if_(local_index() == 0, [&] { p_.bodies[group_index()].bytes = bytes; });
  }

 private:
  Val<u32> literal(const Val<u32>& index) const {
    return Bytes(p_.literals).load8(4 * stream_.first_word + index);
  }

  void count_values() const {
    share_out(0, byte_values.symbols, [&](const Val<u32>& value) { counts_[value] = 0; });
    barrier();
    share_out(0, (count_ + 3) >> 2, [&](const Val<u32>& index) {
      const Val<u32> word = p_.literals.unchecked(stream_.first_word + index);
      for (u32 byte = 0; byte < 4; ++byte) {
        if_(4 * index + byte < count_,
            [&] { atomic_add(counts_.unchecked(Field{8 * byte, 8}.of(word)), 1); });
      }
    });
    barrier();
  }

  /// 3.1.1.3.1.1, for raw literals or a run. Returns the section's size.
  Val<u32> write_plain(const Val<bool>& is_run) const {
    const Val<u32> header_bytes = 1 + convert<u32>(count_ >= 32) + convert<u32>(count_ >= 4096);
    const Val<u32> size_field =
        select(header_bytes == 1, count_ << 3, count_ << 4 | select(header_bytes == 2, 1, 3) << 2);
    const Val<u32> header = value_if(is_run, static_cast<u32>(Coding::rle)) | size_field;
    const Val<u32> bytes = header_bytes + select(is_run, 1, count_);
    share_out(0, (bytes + 3) >> 2, [&](const Val<u32>& word) {
      Var<u32> bits;
      if_(count_ != 0, [&] {
        bits = Bytes(p_.literals).load32(4 * stream_.first_word + sub_sat(4 * word, header_bytes));
      });
      p_.body_words[stream_.first_word + word] =
          select(word == 0, header | bits << (8 * header_bytes), bits);
    });
    return bytes;
  }

  Val<CodeSummary> summarise_code() const {
    const auto combine = [](const Val<CodeSummary>& a, const Val<CodeSummary>& b) {
      return Val<CodeSummary>{{max(a.last_symbol, b.last_symbol), max(a.longest, b.longest),
                               a.total_bits + b.total_bits}};
    };
    Var<CodeSummary> own;
    share_out(0, byte_values.symbols, [&](const Val<u32>& value) {
      const Val<u32> length = lengths_[value];
      own = combine(own, {{select(length != 0, value, 0), length, length * counts_[value]}});
    });
    return workgroup_reduce(Val<CodeSummary>(own), combine);
  }

  Val<u32> weight_of(const Val<CodeSummary>& code, const Val<u32>& value) const {
    const Val<u32> length = lengths_[value];
    return select(length == 0, 0, code.longest + 1 - length);
  }

  /// 4.2.1.2: two states take turns. One lane writes them from byte `at`, and returns the end.
  Val<u32> write_coded_weights(const Val<CodeSummary>& code, const Val<u32>& at) const {
    BitWriter description(stream_, 8 * at);
    weight_code_.describe(0, description);
    BitWriter writer(stream_, 8 * bytes_for_bits(description.finish()));
    const auto put = [&](const Val<BitCode>& bits) { writer.put(bits.value, bits.bits); };
    const auto weight_from_end = [&](const Val<u32>& back) {
      return weight_of(code, code.last_symbol - 1 - back);
    };
    Var<u32> state = weight_code_.first_state(0, weight_from_end(0));
    Var<u32> other = weight_code_.first_state(0, weight_from_end(1));
    for_(2, code.last_symbol, [&](const Val<u32>& back) {
      const Val<u32> rule = weight_code_.rule(0, weight_from_end(back));
      put(FseEncoder::bits_between(state, rule));
      const Val<u32> next = weight_code_.next_state(state, rule);
      state = other;
      other = next;
    });
    put(weight_code_.last_bits(0, state));
    put(weight_code_.last_bits(0, other));
    writer.put(1, 1);
    return bytes_for_bits(writer.finish());
  }

  /// 4.2.1: the weights of all symbols before the last, from byte `at`. Returns their end.
  Val<u32> write_tree(const Val<CodeSummary>& code, const Val<u32>& at) const {
    const Val<u32>& weights = code.last_symbol;
    Var<u32> end = at + 1 + (weights + 1) / 2;
    Var<u32> header = direct_weights - 1 + weights;
    if_(weights <= most_direct_weights, [&] {
      share_out(0, weights, [&](const Val<u32>& value) {
        stream_.put(8 * (at + 1) + 4 * (value ^ 1), {{weight_of(code, value), 4}});
      });
    }).else_([&] {
      // The table must have two symbols, even if all the weights are equal.
      share_out(0, FseEncoder::max_symbols,
                [&](const Val<u32>& weight) { weight_counts_[weight] = convert<u32>(weight < 2); });
      barrier();
      share_out(0, weights, [&](const Val<u32>& value) {
        atomic_add(weight_counts_[weight_of(code, value)], 1);
      });
      barrier();
      weight_code_.build(0, weight_counts_, weights + 2, max_weight_log);
      end = parallel::on_one_lane<u32>([&] { return write_coded_weights(code, at + 1); });
      header = end - at - 1;
    });
    if_(local_index() == 0, [&] { stream_.put(8 * at, {{header, 8}}); });
    return end;
  }

  /// 4.2.2: each stream is read backwards, from a bit that marks its end. Returns their end.
  Val<u32> write_streams(const Val<u32>& streams, const Val<u32>& jump_table) const {
    const Val<u32> share = (count_ + streams - 1) / streams;
    Var<u32> at = jump_table + value_if(streams > 1, jump_table_bytes);
    for_(0, streams, [&](const Val<u32>& number) {
      const Val<u32> end = min((number + 1) * share, count_);
      const Val<u32> mark =
          stream_.put_together(8 * at, end - number * share, 8, [&](const Val<u32>& back) {
            return std::vector{code_of(codes_, literal(end - 1 - back))};
          });
      const Val<u32> next = bytes_for_bits(mark + 1);
      if_(local_index() == 0, [&] {
        stream_.put(mark, {{1, 1}});
        if_(number + 1 < streams,
            [&] { stream_.put(8 * (jump_table + 2 * number), {{next - at, 16}}); });
      });
      at = next;
    });
    return at;
  }

  /// Returns the section's size, or zero if a code saves too little to be worth decoding.
  Val<u32> write_coded() const {
    finder_.find(counts_, byte_values, max_huffman_bits, lengths_);
    const Val<CodeSummary> code = summarise_code();
    const Val<u32> streams = select(count_ < fewest_for_four_streams, 1, 4);
    const Val<u32> size_format = convert<u32>(streams > 1) + convert<u32>(count_ >= 1 << 10) +
                                 convert<u32>(count_ >= 1 << 14);
    const Val<u32> header_bytes = 2 + max(size_format, 1);
    const Val<u32> stream_bytes =
        code.total_bits / 8 + streams + value_if(streams > 1, jump_table_bytes);
    const Val<u32> worthwhile = count_ - count_ / 128;
    Var<u32> end;
    if_(stream_bytes < worthwhile, [&] {
      stream_.clear(0, max_header_bytes + direct_weights + stream_bytes);
      const Val<u32> tree_end = write_tree(code, header_bytes);
      if_(tree_end + stream_bytes < worthwhile, [&] {
        assign_codes(lengths_, byte_values, CodeOrder::zstd, codes_);
        end = write_streams(streams, tree_end);
        const Val<u32> size_bits = 4 * header_bytes - 2;
        if_(local_index() == 0, [&] {
          stream_.put(0, {{static_cast<u32>(Coding::huffman) | size_format << 2 | count_ << 4,
                           4 + size_bits}});
          stream_.put(4 + size_bits, {{end - header_bytes, size_bits}});
        });
      });
      storage_barrier();
    });
    return end;
  }

  const Parameters<LiteralSectionArguments>& p_;
  Val<u32> count_;
  BitStream stream_;
  LengthFinder finder_{byte_values.symbols, max_huffman_bits};
  FseEncoder weight_code_{1, max_weight_log};
  SharedArray<u32> counts_{"counts", byte_values.symbols};
  SharedArray<u32> lengths_{"lengths", byte_values.symbols};
  SharedArray<u32> weight_counts_{"weight_counts", FseEncoder::max_symbols};
  const Array<u32>& codes_ = counts_;  ///< They replace the counts.
};

const TypedKernel<SpellArguments>& gather_literals() {
  static const TypedKernel<SpellArguments> kernel("zstd_gather_literals", gather_block_literals);
  return kernel;
}

const TypedKernel<LiteralSectionArguments>& write_literals() {
  static const TypedKernel<LiteralSectionArguments> kernel(
      "zstd_code_literals", {.workgroup_size = 128, .resident_groups = 12},
      [](const Parameters<LiteralSectionArguments>& p) { LiteralsWriter(p).run(); });
  return kernel;
}

}  // namespace

void record_literal_sections(const BodyStage& stage) {
  stage.commands.run(gather_literals(), stage.each_block,
                     {stage.matching.matched(), stage.symbols, stage.bodies});
  stage.commands.run(write_literals(), stage.each_block,
                     {.blocks = stage.matching.blocks,
                      .literals = stage.symbols,
                      .body_words = stage.body_words,
                      .bodies = stage.bodies});
}

std::vector<Kernel> literal_section_kernels() {
  return {gather_literals(), write_literals()};
}

}  // namespace billow::codec::zstd
