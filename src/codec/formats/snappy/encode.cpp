/// Writes raw Snappy blocks, and the framing format.

#include "codec/checksum/crc32.hpp"
#include "codec/encode/block_format.hpp"
#include "codec/formats/snappy/frames.hpp"
#include "codec/formats/snappy/rows.hpp"
#include "codec/formats/snappy/spec.hpp"
#include "codec/lz/matched_block.hpp"

namespace billow::codec::snappy {
namespace {

constexpr u32 max_copy = 64;
constexpr u32 max_copy_1 = 11;
constexpr u32 copy_1_offsets = 2048;

/// A few bytes, the first one lowest.
struct Element {
  Val<u32> bits;
  Val<u32> bytes;
};

/// Section 2.1: what comes before a run of up to 65,536 literals.
Element literal_tag(const Val<u32>& count) {
  const Val<u32> more = convert<u32>(count > element::long_literal) + convert<u32>(count > 256);
  return {select(more == 0, element::length.holding(count - 1),
                 element::length.holding(element::long_literal - 1 + more) | (count - 1) << 8),
          min(count, 1) + more};
}

/// Section 2.2.
Element copy_element(const Val<u32>& length, const Val<u32>& offset) {
  const Val<bool> is_short =
      length >= element::copy_1_min_length && length <= max_copy_1 && offset < copy_1_offsets;
  const Val<u32> copy_1 = static_cast<u32>(ElementType::copy_1) |
                          element::copy_1_length.holding(length - element::copy_1_min_length) |
                          element::copy_1_offset_high.holding(offset >> 8) |
                          element::copy_1_offset_low.holding(offset);
  const Val<u32> copy_2 = static_cast<u32>(ElementType::copy_2) |
                          element::length.holding(length - 1) |
                          element::copy_2_offset.holding(offset);
  return {select(is_short, copy_1, copy_2), select(is_short, 2, 3)};
}

/// A match is as many of the longest copies as leave something, and then the rest.
Val<u32> size_in_body(const Val<BlockSequence>& sequence) {
  const Val<u32> whole_copies = (sequence.length - 1) / max_copy;
  const Element last = copy_element(sequence.length - max_copy * whole_copies, sequence.distance);
  return literal_tag(sequence.literals).bytes + sequence.literals +
         select(sequence.length == 0, 0, 3 * whole_copies + last.bytes);
}

Val<u32> byte_in_body(const MatchedBlock& block, const Val<BlockSequence>& sequence,
                      const Val<u32>& index) {
  const Element tag = literal_tag(sequence.literals);
  const Val<u32> in_copies = index - tag.bytes - sequence.literals;
  const Val<u32> copy = in_copies / 3;
  const Element own =
      copy_element(min(sequence.length - max_copy * copy, max_copy), sequence.distance);
  Var<u32> byte =
      select(index < tag.bytes, tag.bits >> (8 * index), own.bits >> (8 * (in_copies - 3 * copy)));
  if_(index - tag.bytes < sequence.literals,
      [&] { byte = block.literal(sequence, index - tag.bytes); });
  return byte & 0xFF;
}

void write_body(const Parameters<SpellArguments>& p) {
  const MatchedBlock block(p.matched);
  const Val<u32> bytes = block.spell(
      block.matches() + 1,
      {.size = size_in_body, .unit = std::bind_front(byte_in_body, std::cref(block))}, p.words);
  if_(local_index() == 0, [&] { p.bodies[group_index()] = Val<BlockBody>{{.bytes = bytes}}; });
}

Val<u32> preamble_bytes(const Val<u32>& size) {
  return log2_floor(size | 1) / 7 + 1;
}

/// Section 1.
void put_preamble(const Val<u32>& size, PieceList& output) {
  const Val<u32> bytes = preamble_bytes(size);
  Var<u32> first_four;
  for (u32 byte = 0; byte < 4; ++byte) {
    first_four |= (Field{7 * byte, 7}.of(size) | value_if(byte + 1 < bytes, 0x80)) << (8 * byte);
  }
  output.put(first_four, min(bytes, 4));
  output.put(size >> 28, sub_sat(bytes, 4));
}

void put_in_raw_block(const FramedBlock& framed, PieceList& output) {
  const Val<u32>& size = framed.block.size;
  if_(framed.opens_frame(), [&] { put_preamble(framed.frame_bytes, output); });
  if_(framed.body.bytes <= size, [&] { output.copy_body(framed.body.bytes); }).else_([&] {
    const Element tag = literal_tag(size);
    output.put(tag.bits, tag.bytes);
    output.copy_input(0, size);
  });
}

void put_as_chunk(const FramedBlock& framed, PieceList& output) {
  const Val<u32>& size = framed.block.size;
  const Val<u32>& flags = framed.block.flags;
  if_(has(flags, block_flag::starts_chunk) && !has(flags, block_flag::resumes),
      [&] { output.put_text(stream_identifier); });
  if_(size != 0, [&] {
    const Val<u32> compressed = preamble_bytes(size) + framed.body.bytes;
    const Val<u32> length = chunk::checksum_bytes + min(compressed, size);
    output.put(select(compressed < size, chunk::compressed, chunk::uncompressed) |
                   chunk::length.holding(length),
               chunk::header_bytes);
    output.put(rotl(framed.checksum, 32 - checksum_rotation) + checksum_mask_delta,
               chunk::checksum_bytes);
    if_(compressed < size, [&] {
      put_preamble(size, output);
      output.copy_body(framed.body.bytes);
    }).else_([&] { output.copy_input(0, size); });
  });
}

void frame_block(const FramedBlock& framed, PieceList& output) {
  if_(framed.variant == Framing::chunks, [&] { put_as_chunk(framed, output); }).else_([&] {
    put_in_raw_block(framed, output);
  });
}

const TypedKernel<SpellArguments>& write_bodies() {
  static const TypedKernel<SpellArguments> kernel("snappy_write_bodies", write_body);
  return kernel;
}

const LayOutKernel& lay_out() {
  static const LayOutKernel kernel = lay_out_kernel("snappy", frame_block);
  return kernel;
}

constexpr BodyCoder coder = coder_of_byte_tokens<write_bodies>(lay_out);

}  // namespace

std::unique_ptr<Encoder> raw_encoder(const CompressOptions& options) {
  return block_encoder({.coder = &coder,
                        .variant = static_cast<u32>(Framing::raw_block),
                        .overhead = {.per_chunk = max_preamble_bytes, .per_block = 3}},
                       options);
}

std::unique_ptr<Encoder> framed_encoder(const CompressOptions& options) {
  return block_encoder({.coder = &coder,
                        .variant = static_cast<u32>(Framing::chunks),
                        .overhead = {.per_chunk = stream_identifier.size(),
                                     .per_block = chunk::header_bytes + chunk::checksum_bytes},
                        .stream = {StreamShape::Kind::one_frame},
                        .checksum = block_summer<crc32c>(),
                        .looks_back = false,
                        .frames_each_block = true},
                       options);
}

}  // namespace billow::codec::snappy
