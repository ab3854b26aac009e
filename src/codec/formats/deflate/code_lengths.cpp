#include "codec/formats/deflate/code_lengths.hpp"

namespace billow::codec::deflate {
namespace {

using Planes = std::array<Val<u32>, 3>;

constexpr u32 fields_in_word = 10;

/// What `Precode::decode` gives: a symbol, the bits of its code, those with its extra bits, and the
/// least count that it stands for.
constexpr Field all_bits_field{0, 8};
constexpr Field code_bits_field{8, 8};
constexpr Field least_count_field{16, 8};
constexpr Field symbol_field{24, 8};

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
  const Val<u32> symbol = ctz(candidates);
  const Val<bool> is_long_run = symbol == repeat_symbol + 2;
  const Val<u32> extra_bits =
      select(is_long_run, 7, select(symbol >= repeat_symbol, symbol - 14, 0));
  const Val<u32> least_count = select(is_long_run, 11, 1 + value_if(symbol >= repeat_symbol, 2));
  return all_bits_field.holding(length + extra_bits) | code_bits_field.holding(length) |
         least_count_field.holding(least_count) | symbol_field.holding(symbol);
}

void LengthReader::read_run() {
  const Val<u32> word = bits_.peek();
  const Val<u32> entry = decode_(word);
  const Val<u32> symbol = symbol_field.of(entry);
  bits_.skip(all_bits_field.of(entry));
  begin = end;
  end += least_count_field.of(entry) +
         (low_bits(word, all_bits_field.of(entry)) >> code_bits_field.of(entry));
  length = select(symbol == repeat_symbol, length, select(symbol < repeat_symbol, symbol, 0));
}

}  // namespace billow::codec::deflate
