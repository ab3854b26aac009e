#include "codec/formats/snappy/tokens.hpp"

#include "codec/formats/snappy/spec.hpp"

namespace billow::codec::snappy {
namespace {

/// The bytes of a copy element for each `ElementType`, four bits each. A literal is no copy.
constexpr u32 copy_bytes = 0x5320;

/// `rest` is the four bytes after the copy's tag.
Val<u32> offset_of(const Val<u32>& tag, const Val<u32>& rest) {
  const Val<u32> type = element::type.of(tag);
  const Val<u32> word = tag | rest << 8;
  return select(type == ElementType::copy_1,
                element::copy_1_offset_high.of(word) << 8 | element::copy_1_offset_low.of(word),
                select(type == ElementType::copy_2, element::copy_2_offset.of(word), rest));
}

}  // namespace

Preamble read_preamble(const Input& input, const Val<u32>& at) {
  // Each byte of the preamble gives seven bits, and its top bit says that another follows.
  const Val<Vec2<u32>> preamble = input.load64(at);
  const Val<u32> bytes = 1 + (ctz(~preamble.x & 0x80808080) >> 3);
  const Val<u32> low = preamble.x & low_bytes(bytes);
  const Val<u32> fifth = select(bytes == max_preamble_bytes, preamble.y & 0xFF, 0);
  const Val<u32> size = Field{0, 7}.of(low) | Field{8, 7}.of(low) << 7 |
                        Field{16, 7}.of(low) << 14 | Field{24, 7}.of(low) << 21 | fifth << 28;
  return {bytes, size, fifth < 16};
}

Val<u32> enter_block(Walk& walk, const Val<u32>& at, const Val<u32>& length,
                     const Val<u32>& most_output, u32 flags) {
  const auto [bytes, size, is_valid] = read_preamble(walk.input, at);
  walk.need(at + min(bytes, length) - walk.cursor.at);
  walk.stop_if(bytes > length || !is_valid || size > most_output, Stop::bad_block_header);
  walk.then([&] {
    walk.cursor.at = at + bytes;
    walk.cursor.phase = Phase::symbols;
    walk.cursor.frame =
        Val<FrameInfo>{{.flags = flags | flag::has_size, .size = {{size}}, .window = size}};
  });
  return length - bytes;
}

Val<ParsedSegment> read_tokens(const Input& input, const Val<u32>& entry,
                               const byte_tokens::Limit& limit, const byte_tokens::BlockEnd& block,
                               const byte_tokens::OnToken& on_token) {
  Var<ParsedSegment> so_far = Val<ParsedSegment>{{.exit = entry}};
  const auto read_token = [&] {
    Var<u32> at = so_far.exit;
    Var<u32> tag = input.load8(at);
    Var<u32> literals;
    if_(element::type.of(tag) == ElementType::literal, [&] {
      literals = element::length.of(tag) + 1;
      at += 1;
      if_(literals > element::long_literal, [&] {
        const Val<u32> length_bytes = literals - element::long_literal;
        literals = add_sat(input.load32(at) & low_bytes(length_bytes), 1);
        at += length_bytes;
      });
      at += min(literals, block.available);
      tag = select(at < block.available, input.load8(at), 0);
    });
    const Val<u32> type = element::type.of(tag);
    const Val<u32> next = at + ((copy_bytes >> (4 * type)) & 15);
    if_(next > block.available, [&] {
      so_far.stop = Stop::needs_input;
      break_();
    });
    const Val<u32> copied = select(type == ElementType::copy_1,
                                   element::copy_1_length.of(tag) + element::copy_1_min_length,
                                   element::length.of(tag) + 1);
    take_token(so_far,
               byte_tokens::Token{literals, at, select(type == ElementType::literal, 0, copied),
                                  offset_of(tag, input.load32(at + 1))},
               next, on_token);
  };
  byte_tokens::read_up_to(limit, so_far, read_token);
  if_(so_far.exit == block.end, [&] { so_far.stop = Stop::finished; });
  return so_far;
}

}  // namespace billow::codec::snappy
