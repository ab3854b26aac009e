/// Writes LZ4 blocks and frames.
///
/// Literals cannot stand alone, except at a raw block's end. So a raw block that is longer than the
/// encoder's has sequences whose literals span several. A block's body therefore runs from its
/// first offset to the end of its last match, and the literals around it are framing.

#include "codec/checksum/xxhash.hpp"
#include "codec/encode/block_format.hpp"
#include "codec/formats/lz4/frames.hpp"
#include "codec/formats/lz4/rows.hpp"
#include "codec/formats/lz4/spec.hpp"
#include "codec/lz/matched_block.hpp"

namespace billow::codec::lz4 {
namespace {

/// The bytes that follow a token for one of its lengths. All but the last are 255.
Val<u32> more_length_bytes(const Val<u32>& length) {
  return (length + 255 - token::long_length) / 255;
}

Val<u32> token_for(const Val<u32>& literals, const Val<u32>& match_length) {
  return token::literals.holding(min(literals, token::long_length)) |
         min(match_length - min_match, token::long_length);
}

Val<u32> bytes_before_offset(const Val<u32>& literals) {
  return 1 + more_length_bytes(literals) + literals;
}

Val<u32> size_in_body(const Val<BlockSequence>& sequence) {
  return select(sequence.literals_at == 0, 0, bytes_before_offset(sequence.literals)) + 2 +
         more_length_bytes(sequence.length - min_match);
}

Val<u32> byte_in_body(const MatchedBlock& block, const Val<BlockSequence>& sequence,
                      const Val<u32>& index) {
  const Val<u32> offset_at = bytes_before_offset(sequence.literals);
  const Val<u32> literals_at = offset_at - sequence.literals;
  const Val<u32> at = index + select(sequence.literals_at == 0, offset_at, 0);
  const Val<u32> length_left = select(at < literals_at, sequence.literals - 255 * (at - 1),
                                      sequence.length - min_match - 255 * (at - offset_at - 2));
  Var<u32> byte = min(length_left - token::long_length, 255);
  byte = select(at == 0, token_for(sequence.literals, sequence.length), byte);
  byte = select(at - offset_at < 2, (sequence.distance >> (8 * (at - offset_at))) & 0xFF, byte);
  if_(at - literals_at < sequence.literals,
      [&] { byte = block.literal(sequence, at - literals_at); });
  return byte;
}

void write_body(const Parameters<SpellArguments>& p) {
  const MatchedBlock block(p.matched);
  const Val<u32> bytes = block.spell(
      block.matches(),
      {.size = size_in_body, .unit = std::bind_front(byte_in_body, std::cref(block))}, p.words);
  if_(local_index() == 0, [&] {
    const Val<BlockSequence> first = block.sequence(0);
    p.bodies[group_index()] =
        Val<BlockBody>{{.bytes = bytes,
                        .first_match = first.literals,
                        .first_length = first.length,
                        .matches_end = block.sequence(block.matches()).literals_at}};
  });
}

/// A token, and the literals that end at `end`.
void put_literals(PieceList& output, const Val<u32>& end, const Val<u32>& count,
                  const Val<u32>& match_length) {
  output.put(token_for(count, match_length), 1);
  if_(count >= token::long_length, [&] {
    output.repeat(255, more_length_bytes(count) - 1);
    output.put((count - token::long_length) % 255, 1);
  });
  output.copy_input(end - count, count);
}

/// The block's share of a raw block, in which `waiting` literals come before it.
void put_sequences(const FramedBlock& framed, const Val<u32>& waiting, const Val<bool>& is_last,
                   PieceList& output) {
  const Val<BlockBody>& body = framed.body;
  const Val<bool> has_match = body.matches_end != 0;
  if_(has_match, [&] {
    put_literals(output, body.first_match, waiting + body.first_match, body.first_length);
    output.copy_body(body.bytes);
  });
  if_(is_last, [&] {
    const Val<u32> literals = framed.block.size - body.matches_end + select(has_match, 0, waiting);
    put_literals(output, framed.block.size, literals, min_match);
  });
}

/// FLG, BD and the header's checksum. Blocks are independent, since some decoders take no others.
u32 descriptor_for(bool has_checksum) {
  constexpr u32 blocks_of_64_kib = 4;
  const u32 bits = 1U << descriptor::version.first | descriptor::block_independence |
                   blocks_of_64_kib << descriptor::block_max_size.first |
                   (has_checksum ? descriptor::content_checksum : 0);
  const std::unique_ptr<HostHasher> hasher = xxh32.host_hasher();
  hasher->add(std::array{static_cast<std::byte>(bits), static_cast<std::byte>(bits >> 8)});
  return bits | (hasher->finish() & 0xFF00) << 8;
}

void put_in_frame(const FramedBlock& framed, PieceList& output) {
  const Val<u32>& size = framed.block.size;
  const Val<BlockBody>& body = framed.body;
  if_(framed.opens_frame(), [&] {
    output.put(magic_number, 4);
    output.put(select(framed.has_checksum, descriptor_for(true), descriptor_for(false)), 3);
  });
  const Val<u32> compressed = bytes_before_offset(body.first_match) + body.bytes +
                              bytes_before_offset(size - body.matches_end);
  if_(compressed < size, [&] {
    output.put(compressed, 4);
    put_sequences(framed, 0, true, output);
  }).else_if(size != 0, [&] {
    output.put(size | uncompressed_block, 4);
    output.copy_input(0, size);
  });
  if_(framed.closes_frame(), [&] {
    output.put(0, 4);
    output.put(framed.checksum, value_if(framed.has_checksum, 4));
  });
}

void frame_block(const FramedBlock& framed, PieceList& output) {
  if_(framed.variant == Framing::frames, [&] { put_in_frame(framed, output); }).else_([&] {
    if_(framed.variant == Framing::sized_block && framed.opens_frame(),
        [&] { output.put(framed.frame_bytes, 4); });
    put_sequences(framed, framed.unmatched_before, framed.closes_frame(), output);
  });
}

const TypedKernel<SpellArguments>& write_bodies() {
  static const TypedKernel<SpellArguments> kernel("lz4_write_bodies", write_body);
  return kernel;
}

const LayOutKernel& lay_out() {
  static const LayOutKernel kernel = lay_out_kernel("lz4", frame_block);
  return kernel;
}

constexpr BodyCoder coder = coder_of_byte_tokens<write_bodies>(lay_out);

std::unique_ptr<Encoder> raw_encoder(Framing framing, const CompressOptions& options) {
  return block_encoder({.coder = &coder,
                        .variant = static_cast<u32>(framing),
                        .overhead = {.per_chunk = 16, .per_255_bytes = 1}},
                       options);
}

}  // namespace

/// XXH32 is serial, so a stream that has checksums is many frames.
std::unique_ptr<Encoder> frame_encoder(const CompressOptions& options) {
  using Kind = StreamShape::Kind;
  return block_encoder({.coder = &coder,
                        .variant = static_cast<u32>(Framing::frames),
                        .overhead = {.per_chunk = 15, .per_block = 4},
                        .stream = {options.checksum ? Kind::many_chunks : Kind::one_frame},
                        .checksum = options.checksum ? block_summer<xxh32_by_workgroup>() : nullptr,
                        .looks_back = false},
                       options);
}

std::unique_ptr<Encoder> raw_block_encoder(const CompressOptions& options) {
  return raw_encoder(Framing::raw_block, options);
}

std::unique_ptr<Encoder> sized_block_encoder(const CompressOptions& options) {
  return raw_encoder(Framing::sized_block, options);
}

}  // namespace billow::codec::lz4
