#include "codec/formats/deflate/code_lengths.hpp"

namespace billow::codec::deflate {
namespace {

using Planes = std::array<Val<u32>, 3>;

constexpr u32 fields_in_word = 10;

/// The precode's 3-bit lengths in two words, with zeros for those that the header leaves out.
std::array<Val<u32>, 2> read_fields(const Words& words, const Val<u32>& position,
                                    const Counts& counts) {
  return {low_bits(bits_at(words, position), 3 * min(counts.precode, fields_in_word)),
          low_bits(bits_at(words, position + 3 * fields_in_word),
                   3 * sub_sat(counts.precode, fields_in_word))};
}

Planes planes_by_symbol(const std::array<Val<u32>, 2>& fields) {
  const auto plane = [&](u32 bit) {
    Var<u32> symbols;
    for (u32 place = 0; place < precode_order.size(); ++place) {
      symbols |=
          Field{(3 * (place % fields_in_word)) + bit, 1}.of(fields.at(place / fields_in_word))
          << precode_order.at(place);
    }
    return Val<u32>(symbols);
  };
  return {plane(0), plane(1), plane(2)};
}

Val<u32> symbols_of_length(const Planes& planes, u32 length) {
  const auto plane = [&](u32 bit) {
    return (length >> bit & 1) != 0 ? planes.at(bit) : ~planes.at(bit);
  };
  return plane(0) & plane(1) & plane(2);
}

Val<bool> fills_code_space(const Planes& planes) {
  Var<u32> taken;
  for (u32 length = 1; length <= max_precode_bits; ++length) {
    taken += popcount(symbols_of_length(planes, length)) << (max_precode_bits - length);
  }
  return taken == 1U << max_precode_bits;
}

}  // namespace

Precode::Precode(const Words& words, const Val<u32>& position, const Counts& counts)
    : planes_(planes_by_symbol(read_fields(words, position, counts))) {}

Val<bool> Precode::would_be_complete(const Words& words, const Val<u32>& position,
                                     const Counts& counts) {
  // The order of the symbols does not matter here, so the two words can simply interleave.
  constexpr u32 every_third = 0x09249249;
  const std::array<Val<u32>, 2> fields = read_fields(words, position, counts);
  const auto plane = [&](u32 bit) {
    return (fields[0] >> bit & every_third) | (fields[1] >> bit & every_third) << 1;
  };
  return fills_code_space({plane(0), plane(1), plane(2)});
}

Val<bool> Precode::is_complete() const {
  return fills_code_space(planes_);
}

Val<u32> Precode::decode(const Val<u32>& bits) const {
  const Val<u32> code = reverse_bits(bits) >> (32 - max_precode_bits);
  Var<u32> first_code;
  Var<u32> length;
  Var<u32> candidates;
  Var<u32> rank;
  for (u32 tried = 1; tried <= max_precode_bits; ++tried) {
    const Val<u32> symbols = symbols_of_length(planes_, tried);
    const Val<bool> is_this_long = code >= first_code;
    length = select(is_this_long, tried, length);
    candidates = select(is_this_long, symbols, candidates);
    rank = select(is_this_long, (code - first_code) >> (max_precode_bits - tried), rank);
    first_code += popcount(symbols) << (max_precode_bits - tried);
  }
  for_(0, rank, [&](const Val<u32>&) { candidates &= candidates - 1; });
  return PrecodeEntry::bits.holding(length) | PrecodeEntry::symbol.holding(ctz(candidates));
}

void CodeSpace::add(const Val<u32>& length, const Val<u32>& symbols) {
  taken_ += symbols << (max_code_bits - length);
  symbols_ += symbols;
}

Val<bool> read_code_lengths(
    BitReader& bits, const Counts& counts, const std::function<Val<u32>(const Val<u32>&)>& decode,
    const std::function<void(const Val<u32>&, const Val<u32>&, const Val<u32>&)>& on_run) {
  const Val<u32> total = counts.lengths + counts.distances;
  CodeSpace lengths;
  CodeSpace distances;
  Var<u32> next;
  Var<u32> length;
  Var<bool> has_end_of_block;
  Var<bool> is_broken;
  while_([&] { return next < total && !is_broken; },
         [&] {
           const Val<u32> word = bits.peek();
           const Val<u32> entry = decode(word);
           const Val<u32> symbol = PrecodeEntry::symbol.of(entry);
           // Symbol 16 repeats the last length, and 17 and 18 are runs of zeros.
           const Val<u32> extra_bits = select(symbol < 16, 0, select(symbol == 18, 7, symbol - 14));
           const Val<u32> extra = low_bits(word >> PrecodeEntry::bits.of(entry), extra_bits);
           const Val<u32> count =
               select(symbol < 16, 1, select(symbol == 18, 11, Val<u32>(3))) + extra;
           bits.skip(PrecodeEntry::bits.of(entry) + extra_bits);
           length = select(symbol < 16, symbol, select(symbol == 16, length, 0));
           is_broken = next + count > total || (symbol == 16 && next == 0);
           if_(length != 0 && !is_broken, [&] {
             const Val<u32> of_lengths = min(sub_sat(counts.lengths, next), count);
             lengths.add(length, of_lengths);
             distances.add(length, count - of_lengths);
             has_end_of_block = has_end_of_block || end_of_block - next < count;
             is_broken = lengths.is_oversubscribed() || distances.is_oversubscribed();
             on_run(next, count, length);
           });
           next += count;
         });
  return !is_broken && has_end_of_block && lengths.is_valid() && distances.is_valid();
}

}  // namespace billow::codec::deflate
