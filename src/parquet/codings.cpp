#include "parquet/codings.hpp"

#include "codec/bits/field.hpp"

namespace billow::parquet {

Parsed<u32> read_varint(const PageBytes& data, const Val<u32>& at) {
  const Val<u32> first_four = data.load32(at);
  const Val<u32> bytes = ctz(~first_four & 0x80808080U) / 8 + 1;
  const Val<u32> word = extract_bits(first_four, 0, 8 * bytes);
  Var<u32> value;
  for (u32 byte = 0; byte < 4; ++byte) {
    value |= (word >> byte) & (0x7FU << (7 * byte));
  }
  if_(bytes > 4, [&] { value |= data.load8(at + 4) << 28; });
  return {value, at + bytes};
}

Parsed<Count64> read_zigzag(const PageBytes& data, const Val<u32>& at) {
  constexpr u32 max_bytes = 10;
  Var<Count64> bits;
  Var<u32> bytes;
  loop([&] {
    const Val<u32> byte = data.load8(at + bytes);
    const Val<u32> shift = 7 * bytes;
    const Val<u32> low = (byte & 0x7F) << shift;
    bits.low |= select(shift < 32, low, 0);
    bits.high |= select(shift < 32, funnel_shl(byte & 0x7F, 0, shift), low);
    bytes += 1;
    break_if(byte < 0x80 || bytes == max_bytes);
  });
  const Val<u32> sign = 0 - (bits.low & 1);
  return {(Val<Count64>(bits) >> 1U) ^ Val<Count64>{{sign, sign}}, at + bytes};
}

Val<u32> values_in(const Val<u32>& bytes, const Val<u32>& width) {
  const Val<u32> groups = bytes / width;
  return select(width == 0 || (groups >> 28) != 0, nothing, 8 * groups + bytes % width * 8 / width);
}

Val<Count64> unpack(const PageBytes& data, const Val<u32>& begin, const Val<u32>& index,
                    const Val<u32>& width) {
  // Eight values fill whole bytes. Counting by those keeps the products small.
  const Val<u32> bit = index % 8 * width;
  const Val<Vec4<u32>> words = data.load128(begin + index / 8 * width + bit / 8);
  return {{extract_bits(funnel_shr(words.x, words.y, bit % 8), 0, width),
           extract_bits(funnel_shr(words.y, words.z, bit % 8), 0, sub_sat(width, 32))}};
}

Val<Run> read_run(const PageBytes& data, const Val<u32>& header, const Val<u32>& width) {
  constexpr u32 max_groups = 1 << 28;  // No page has more values than these hold.
  const auto [value, at] = read_varint(data, header);
  const Val<bool> is_packed = (value & 1) != 0;
  const Val<u32> groups = min(value >> 1, max_groups);
  return {{.at = at,
           .next = at + select(is_packed, groups * width, (width + 7) / 8),
           .values = select(is_packed, 8 * groups, value >> 1),
           .is_packed = is_packed}};
}

RestOfRun::RestOfRun(const PageBytes& data, const In<Mark>& marks, const Val<Part>& part,
                     const Val<u32>& position)
    : data_(data),
      part_(part),
      run_(Val<Run>{
          {.at = part.begin, .values = part.count, .is_packed = part.coding != Coding::constant}}),
      skipped_(position) {
  if_(part.coding == Coding::runs, [&] {
    const Val<Mark> mark = marks[part.first_mark + position / mark_values];
    skipped_ -= mark.first;
    run_.next = mark.at;
    loop([&] {
      run_ = read_run(data, run_.next, part.width);
      break_if(skipped_ < run_.values);
      skipped_ -= run_.values;
    });
  });
}

Val<u32> RestOfRun::operator[](const Val<u32>& index) const {
  const Val<u32> position = skipped_ + index;
  const Val<u32> width = part_.width;
  Var<u32> value = part_.step;
  if_(part_.coding == Coding::reversed_bits, [&] {
    const Val<u32> bit = position % 8 * width;
    const Val<u32> word = data_.load32(run_.at + position / 8 * width + bit / 8);
    value = (codec::swap_bytes(word) << (bit % 8)) >> (32 - width);
  }).else_if(part_.coding != Coding::constant, [&] {
    // A repeated value takes whole bytes.
    value = unpack(data_, run_.at, select(run_.is_packed, position, 0),
                   select(run_.is_packed, width, (width + 7) & ~7U))
                .low;
  });
  return value;
}

Miniblock find_miniblock(const PageBytes& data, const Val<Part>& part, const Val<u32>& block,
                         const Val<u32>& index) {
  const Parsed<Count64> min_delta = read_zigzag(data, block);
  const Val<u32> widths = min_delta.next;
  const Val<u32> number = index / part.step;
  Var<u32> earlier_widths;
  for_(0, number, [&](const Val<u32>& earlier) { earlier_widths += data.load8(widths + earlier); });
  return {min_delta.value, widths + part.width + miniblock_bytes(part, earlier_widths),
          data.load8(widths + number)};
}

/// The byte is stored with the last text whose prefix does not reach it. That can be very far back,
/// and the tree skips most of the way.
Val<Piece> find_piece(const In<Text>& texts, const Val<u32>& number, const Val<u32>& offset) {
  Var<u32> holder = number;
  Var<u32> end = texts[number].size;
  while_([&] { return texts[holder].prefix > offset; },
         [&] {
           const Val<Text> text = texts[holder];
           const Val<bool> skips_span = text.least_prefix > offset;
           end = min(end, select(skips_span, text.least_prefix, text.prefix));
           holder -= select(skips_span, tree_span(holder), 1);
         });
  const Val<Text> text = texts[holder];
  return {{text.at + (offset - text.prefix), end - offset}};
}

}  // namespace billow::parquet
