/// One kernel lists a block's tokens: 16 bits for each literal, length and distance. The next
/// counts their symbols, makes the codes, and writes the block with those or with the fixed ones.

#include "codec/formats/deflate/write_blocks.hpp"

#include "codec/entropy/code_builder.hpp"
#include "codec/formats/deflate/spec.hpp"
#include "codec/lz/matched_block.hpp"
#include "parallel/workgroup.hpp"

namespace billow::codec::deflate {
namespace {

using parallel::share_out;

constexpr u32 tokens_at_once = 8;  ///< For each lane.
constexpr u32 first_length_token = 256;
constexpr u32 first_distance_token = 0x8000;

/// The fixed code has two more symbols than a block may use.
constexpr Alphabet length_alphabet{0, length_symbols + 2};
constexpr Alphabet distance_alphabet{length_alphabet.symbols, distance_symbols};
constexpr Alphabet precode_alphabet{distance_alphabet.first + distance_symbols,
                                    precode_order.size()};
constexpr u32 all_symbols = precode_alphabet.first + precode_alphabet.symbols;

Val<u32> token_count(const Val<BlockSequence>& sequence) {
  return sequence.literals + 2 * ((sequence.length + max_length - 1) / max_length);
}

Val<u32> token_at(const MatchedBlock& block, const Val<BlockSequence>& sequence,
                  const Val<u32>& index) {
  // A long match is cut up, and its last but one part leaves enough for the last.
  const Val<u32> in_match = index - sequence.literals;
  const Val<u32> rest = sequence.length - max_length * (in_match >> 1);
  const Val<u32> length =
      select(rest > max_length, min(rest - min_length, max_length), max(rest, min_length));
  Var<u32> token = select(has(in_match, 1), first_distance_token + sequence.distance - 1,
                          first_length_token + length - min_length);
  if_(index < sequence.literals, [&] { token = block.literal(sequence, index); });
  return token;
}

void list_block_tokens(const Parameters<SpellArguments>& p) {
  const MatchedBlock block(p.matched);
  const Val<u32> tokens = block.spell(
      block.matches() + 1,
      {.unit_bytes = 2, .size = token_count, .unit = std::bind_front(token_at, std::cref(block))},
      p.words);
  if_(local_index() == 0, [&] { p.bodies[group_index()] = Val<BlockBody>{{.symbols = tokens}}; });
}

/// A symbol of one of the three alphabets, and the bits that follow its code.
struct CodedSymbol {
  Val<u32> symbol;
  Val<BitCode> extra;
};

/// RFC 1951, 3.2.5. Each count of extra bits has four lengths, or two distances.
CodedSymbol symbol_of_token(const Val<u32>& token) {
  const Val<bool> is_distance = token >= first_distance_token;
  const Val<bool> is_longest = token == first_length_token + max_length - min_length;
  const Val<bool> is_literal = token < first_length_token;
  const Val<u32> value = token - select(is_distance, first_distance_token, first_length_token);
  const Val<u32> group_log = select(is_distance, 1, 2);
  const Val<u32> bits =
      select(is_literal || is_longest, 0, sub_sat(log2_floor(value | 1), group_log));
  const Val<u32> symbol = select(is_distance, distance_alphabet.first, end_of_block + 1) +
                          (bits << group_log) + (value >> bits);
  return {select(is_literal, token, select(is_longest, length_symbols - 1, symbol)),
          {{low_bits(value, bits), bits}}};
}

/// RFC 1951, 3.2.6.
Val<u32> fixed_length(const Val<u32>& symbol) {
  const Val<u32> of_length =
      8 + convert<u32>(symbol >= 144 && symbol < 256) - convert<u32>(symbol >= 256 && symbol < 280);
  return select(symbol < distance_alphabet.first, of_length, 5);
}

BILLOW_ARGUMENTS(WriteArguments, (In<InputBlock>, blocks), (In<u16>, tokens),
                 (InOut<u32>, body_words), (InOut<BlockBody>, bodies));

/// RFC 1951, 3.2.7: the lengths that a header gives for each code, and the runs that give them.
BILLOW_STRUCT(HeaderCounts, (u32, lengths), (u32, distances), (u32, runs));
namespace run {
constexpr Field symbol{0, 8};
constexpr Field extra{8, 8};
constexpr Field extra_bits{16, 8};
constexpr u32 of_previous = 16;
constexpr u32 of_few_zeros = 17;
constexpr u32 of_many_zeros = 18;
}  // namespace run
constexpr u32 header_count_bits = 5 + 5 + 4;

class BlockWriter {
 public:
  explicit BlockWriter(const Parameters<WriteArguments>& p)
      : p_(p),
        block_(p.blocks[group_index()]),
        tokens_(parallel::on_one_lane<u32>([&] { return p.bodies[group_index()].symbols; })),
        stream_{p.body_words, first_scratch_word(block_)} {}

  void run() const {
    const Val<u32> own_extra_bits = count_symbols();
    finder_.find(counts_, length_alphabet, max_code_bits, lengths_);
    finder_.find(counts_, distance_alphabet, max_code_bits, lengths_);
    const Val<HeaderCounts> header =
        parallel::on_one_lane<HeaderCounts>([&] { return list_runs(); });
    finder_.find(counts_, precode_alphabet, max_precode_bits, lengths_);
    const Val<u32> precode_lengths = parallel::on_one_lane<u32>([&] { return count_precode(); });

    const Val<Vec2<u32>> sizes = measure(header, own_extra_bits);
    const Val<u32> dynamic_bits = sizes.x + header_count_bits + 3 * precode_lengths;
    const Val<bool> is_dynamic = dynamic_bits < sizes.y;
    const Val<u32> bits = block_header::bits + min(dynamic_bits, sizes.y);
    // An empty stored block brings any but the last to the end of a byte.
    const Val<bool> is_last = has(block_.flags, block_flag::closes_frame);
    const Val<u32> bytes =
        select(is_last, bytes_for_bits(bits), bytes_for_bits(bits + block_header::bits) + 4);
    if_(local_index() == 0, [&] { p_.bodies[group_index()].bytes = bytes; });
    if_(bytes >= stored_size(block_.size), [] { return_(); });

    stream_.clear(0, bytes);
    choose_codes(is_dynamic);
    Var<u32> at = block_header::bits;
    if_(is_dynamic, [&] { at = write_header(header, precode_lengths); });
    const Val<u32> end = stream_.put_together(
        at, tokens_, tokens_at_once,
        [&](const Val<u32>& index) { return std::vector{with_extra(symbol_at(index))}; });
    if_(local_index() == 0, [&] {
      const Val<u32> type = select(is_dynamic, static_cast<u32>(BlockType::dynamic),
                                   static_cast<u32>(BlockType::fixed));
      stream_.put(
          0, {{convert<u32>(is_last) | block_header::btype.holding(type), block_header::bits}});
      stream_.put(end, code_of(codes_, end_of_block));
      if_(!is_last, [&] { stream_.put(8 * (bytes - 2), {{0xFFFF, 16}}); });
    });
  }

 private:
  CodedSymbol symbol_at(const Val<u32>& index) const {
    return symbol_of_token(convert<u32>(p_.tokens.unchecked(block_.scratch + index)));
  }

  Val<BitCode> with_extra(const CodedSymbol& coded) const {
    return joined(code_of(codes_, coded.symbol), coded.extra);
  }

  /// Returns the extra bits of the tokens that this lane saw.
  Val<u32> count_symbols() const {
    share_out(0, all_symbols, [&](const Val<u32>& symbol) {
      counts_[symbol] = convert<u32>(symbol == end_of_block);
    });
    barrier();
    Var<u32> extra_bits;
    for_(local_index(), tokens_, tokens_at_once * workgroup_size(), [&](const Val<u32>& first) {
      std::vector<CodedSymbol> loaded;
      loaded.reserve(tokens_at_once);
      for (u32 step = 0; step < tokens_at_once; ++step) {
        loaded.push_back(symbol_at(min(first + step * workgroup_size(), tokens_ - 1)));
      }
      for (u32 step = 0; step < tokens_at_once; ++step) {
        if_(first + step * workgroup_size() < tokens_, [&] {
          atomic_add(counts_.unchecked(loaded[step].symbol), 1);
          extra_bits += loaded[step].extra.bits;
        });
      }
    });
    barrier();
    return extra_bits;
  }

  /// The symbols up to the last that has a code.
  Val<u32> symbols_in_use(const Alphabet& alphabet) const {
    Var<u32> count = alphabet.symbols;
    while_([&] { return lengths_[alphabet.first + count - 1] == 0; }, [&] { count -= 1; });
    return count;
  }

  /// One lane codes the two codes' lengths as runs, and counts those.
  Val<HeaderCounts> list_runs() const {
    const Val<u32> lengths = symbols_in_use(length_alphabet);
    const Val<u32> distances = symbols_in_use(distance_alphabet);
    const auto length_at = [&](const Val<u32>& at) -> Val<u32> {
      return lengths_[at + select(at < lengths, 0, distance_alphabet.first - lengths)];
    };
    Var<u32> at;
    Var<u32> runs;
    Var<u32> previous;
    while_(
        [&] { return at < lengths + distances; },
        [&] {
          const Val<u32> length = length_at(at);
          const Val<u32> longest = select(length == 0, 138, select(length == previous, 6, 1));
          const Val<u32> most = min(longest, lengths + distances - at);
          Var<u32> count = 1;
          while_([&] { return count < most && length_at(at + count) == length; },
                 [&] { count += 1; });
          const auto repeating = [&](u32 symbol, u32 least, u32 extra_bits) {
            return symbol | run::extra.holding(count - least) | run::extra_bits.holding(extra_bits);
          };
          const Val<u32> of_zeros = select(count < 11, repeating(run::of_few_zeros, 3, 3),
                                           repeating(run::of_many_zeros, 11, 7));
          const Val<u32> made = select(
              count < 3, length, select(length == 0, of_zeros, repeating(run::of_previous, 3, 2)));
          runs_[runs] = made;
          counts_[precode_alphabet.first + run::symbol.of(made)] += 1;
          runs += 1;
          at += select(count < 3, 1, count);
          previous = length;
        });
    return {{lengths, distances, runs}};
  }

  /// How many of the precode's lengths the header must give.
  Val<u32> count_precode() const {
    Var<u32> count = 4;
    for (u32 place = 4; place < precode_order.size(); ++place) {
      count =
          select(lengths_[precode_alphabet.first + precode_order.at(place)] != 0, place + 1, count);
    }
    return count;
  }

  /// The bits of the tokens and the runs with the block's own codes, and with the fixed ones.
  Val<Vec2<u32>> measure(const Val<HeaderCounts>& header, const Val<u32>& own_extra_bits) const {
    Var<Vec2<u32>> bits = Val<Vec2<u32>>{{own_extra_bits, own_extra_bits}};
    share_out(0, all_symbols, [&](const Val<u32>& symbol) {
      bits.x += counts_[symbol] * lengths_[symbol];
      bits.y += select(symbol < precode_alphabet.first, counts_[symbol] * fixed_length(symbol), 0);
    });
    share_out(0, header.runs,
              [&](const Val<u32>& index) { bits.x += run::extra_bits.of(runs_[index]); });
    return workgroup_reduce(Val<Vec2<u32>>(bits), std::plus());
  }

  void choose_codes(const Val<bool>& is_dynamic) const {
    if_(!is_dynamic, [&] {
      share_out(0, precode_alphabet.first,
                [&](const Val<u32>& symbol) { lengths_[symbol] = fixed_length(symbol); });
      barrier();
    });
    for (const Alphabet& alphabet : {length_alphabet, distance_alphabet, precode_alphabet}) {
      assign_codes(lengths_, alphabet, CodeOrder::deflate, codes_);
    }
  }

  /// Returns the bit after it.
  Val<u32> write_header(const Val<HeaderCounts>& header, const Val<u32>& precode_lengths) const {
    constexpr u32 precode_at = block_header::bits + header_count_bits;
    if_(local_index() == 0, [&] {
      const Val<u32> counts =
          (header.lengths - 257) | (header.distances - 1) << 5 | (precode_lengths - 4) << 10;
      stream_.put(block_header::bits, {{counts, header_count_bits}});
    });
    share_out(0, precode_lengths, [&](const Val<u32>& place) {
      stream_.put(precode_at + 3 * place,
                  {{lengths_[precode_alphabet.first + pick(precode_order, place)], 3}});
    });
    return stream_.put_together(
        precode_at + 3 * precode_lengths, header.runs, 1, [&](const Val<u32>& index) {
          const Val<u32> own = runs_[index];
          return std::vector{with_extra({precode_alphabet.first + run::symbol.of(own),
                                         {{run::extra.of(own), run::extra_bits.of(own)}}})};
        });
  }

  const Parameters<WriteArguments>& p_;
  Val<InputBlock> block_;
  Val<u32> tokens_;
  BitStream stream_;
  LengthFinder finder_{length_alphabet.symbols, max_code_bits};
  SharedArray<u32> counts_{"counts", all_symbols};
  SharedArray<u32> lengths_{"lengths", all_symbols};
  SharedArray<u32> runs_{"runs", length_symbols + distance_symbols};
  const Array<u32>& codes_ = counts_;  ///< They replace the counts.
};

const TypedKernel<SpellArguments>& list_tokens() {
  static const TypedKernel<SpellArguments> kernel("deflate_list_tokens", list_block_tokens);
  return kernel;
}

const TypedKernel<WriteArguments>& write_bodies() {
  static const TypedKernel<WriteArguments> kernel(
      "deflate_write_bodies", {.workgroup_size = 128, .resident_groups = 12},
      [](const Parameters<WriteArguments>& p) { BlockWriter(p).run(); });
  return kernel;
}

}  // namespace

void record_bodies(const BodyStage& stage) {
  stage.commands.run(list_tokens(), stage.each_block,
                     {stage.matching.matched(), stage.symbols, stage.bodies});
  stage.commands.run(write_bodies(), stage.each_block,
                     {.blocks = stage.matching.blocks,
                      .tokens = stage.symbols.as<u16>(),
                      .body_words = stage.body_words,
                      .bodies = stage.bodies});
}

std::vector<Kernel> body_kernels() {
  return {list_tokens(), write_bodies()};
}

}  // namespace billow::codec::deflate
