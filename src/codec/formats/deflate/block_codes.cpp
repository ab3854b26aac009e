#include "codec/formats/deflate/block_codes.hpp"

#include "parallel/workgroup.hpp"

namespace billow::codec::deflate {
namespace {

using enum Symbol::Kind;
using parallel::share_out;

/// The fixed codes have two symbols more than may be used.
constexpr u32 fixed_lengths = length_symbols + 2;
constexpr u32 fixed_distances = distance_symbols + 2;
/// The last run of lengths may pass the last symbol, before the header is refused for that.
constexpr u32 longest_repeat = 6;

/// RFC 1951, 3.2.5: after the first few, each `1 << group_bits` symbols have one more extra bit.
struct Graded {
  Graded(const Val<u32>& number, u32 group_bits)
      : extra_bits(sub_sat(number >> group_bits, 1)),
        base((number - (extra_bits << group_bits)) << extra_bits) {}
  Val<u32> extra_bits;
  Val<u32> base;
};

Val<u32> length_meaning(const Val<u32>& symbol, const Val<u32>& bits) {
  const Graded length(symbol - (end_of_block + 1), 2);
  Var<u32> entry = Symbol::entry(match, bits, length.extra_bits, min_length + length.base);
  entry = select(symbol < end_of_block, Symbol::entry(literal, bits, 0, symbol), entry);
  entry = select(symbol == end_of_block, Symbol::entry(end, bits, 0, 0), entry);
  entry = select(symbol == length_symbols - 1, Symbol::entry(match, bits, 0, max_length), entry);
  return select(symbol >= length_symbols, Symbol::entry(invalid, bits, 0, 0), entry);
}

Val<u32> distance_meaning(const Val<u32>& symbol, const Val<u32>& bits) {
  const Graded distance(symbol, 1);
  return select(symbol < distance_symbols,
                Symbol::entry(match, bits, distance.extra_bits, 1 + distance.base),
                Symbol::entry(invalid, bits, 0, 0));
}

/// RFC 1951, 3.2.6.
Val<u32> fixed_length(const Val<u32>& symbol) {
  const Val<u32> of_literal = select(symbol < 144, 8, Val<u32>(9));
  const Val<u32> of_length = select(symbol < 280, 7, Val<u32>(8));
  return select(symbol < end_of_block, of_literal, select(symbol < fixed_lengths, of_length, 5));
}

}  // namespace

BlockCodes::BlockCodes()
    : lengths_("lengths", fixed_lengths, 10),
      distances_("distances", fixed_distances, 8),
      precode_("precode", 1U << max_precode_bits),
      code_lengths_("code_lengths", fixed_lengths + fixed_distances + longest_repeat),
      sort_(fixed_lengths) {}

Val<HeaderEnd> BlockCodes::read_header(const Words& words, const Val<u32>& position) const {
  const Counts counts(bits_at(words, position));
  const Precode precode(words, position + Counts::bits, counts);
  const Val<bool> is_sound = counts.are_valid() && precode.is_complete();
  if_(is_sound, [&] {
    share_out(0, 1U << max_precode_bits,
              [&](const Val<u32>& bits) { precode_.unchecked(bits) = precode.decode(bits); });
  });
  barrier();
  // The other lanes wait for this one, so it leaves what checks it can until the codes are built.
  return parallel::on_one_lane<HeaderEnd>([&] {
    const Val<u32> total = select(is_sound, counts.lengths + counts.distances, 0);
    LengthReader run(words, position + Counts::bits + 3 * counts.precode,
                     [&](const Val<u32>& word) -> Val<u32> {
                       return precode_.unchecked(low_bits(word, max_precode_bits));
                     });
    while_([&] { return run.end < total; },
           [&] {
             run.read_run();
             code_lengths_.unchecked(run.begin) = run.length;
             if_(run.length != 0 && run.end - run.begin > 1, [&] {
               for (u32 step = 1; step < longest_repeat; ++step) {
                 code_lengths_.unchecked(min(run.begin + step, run.end - 1)) = run.length;
               }
             });
           });
    const Val<bool> is_valid = is_sound && run.end == total && code_lengths_[0] != repeat_symbol &&
                               code_lengths_[end_of_block] != 0;
    return Val<HeaderEnd>{{run.position(), convert<u32>(is_valid)}};
  });
}

Val<HeaderEnd> BlockCodes::load(const Val<bool>& is_fixed, const Words& words,
                                const Val<u32>& position) const {
  share_out(0, fixed_lengths + fixed_distances, [&](const Val<u32>& symbol) {
    code_lengths_.unchecked(symbol) = select(is_fixed, fixed_length(symbol), 0);
  });
  barrier();
  Var<HeaderEnd> header = Val<HeaderEnd>{{position, 1}};
  if_(!is_fixed, [&] { header = read_header(words, position); });
  if_(header.is_valid != 0, [&] {
    // The fixed codes have the largest counts that a header could hold.
    const Counts counts(select(is_fixed, ~0U, bits_at(words, position)));
    lengths_.build(
        sort_, counts.lengths,
        [&](const Val<u32>& symbol) -> Val<u32> { return code_lengths_[symbol]; }, length_meaning);
    distances_.build(
        sort_, counts.distances,
        [&](const Val<u32>& symbol) -> Val<u32> { return code_lengths_[counts.lengths + symbol]; },
        distance_meaning);
    const Val<bool> are_valid = is_valid_code(lengths_.space_taken(), lengths_.symbols()) &&
                                is_valid_code(distances_.space_taken(), distances_.symbols());
    header.is_valid = convert<u32>(workgroup_any(are_valid));
  });
  return header;
}

}  // namespace billow::codec::deflate
