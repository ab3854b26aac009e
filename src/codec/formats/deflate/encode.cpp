/// Writes raw deflate, zlib, gzip and BGZF. A stream of any but the last is one member.

#include "codec/checksum/adler32.hpp"
#include "codec/checksum/crc32.hpp"
#include "codec/formats/deflate/rows.hpp"
#include "codec/formats/deflate/spec.hpp"
#include "codec/formats/deflate/write_blocks.hpp"

namespace billow::codec::deflate {
namespace {

using namespace std::string_view_literals;

enum class Container : u32 { raw, zlib, gzip, bgzf };

/// No header has a name or a time, so that the output depends on the input alone.
constexpr auto zlib_header = "\x78\x9C"sv;
constexpr auto gzip_header = "\x1F\x8B\x08\0\0\0\0\0\0\xFF"sv;
/// The SAM specification, 4.1. A header ends with the size of its member, less one.
constexpr auto bgzf_header = "\x1F\x8B\x08\x04\0\0\0\0\0\xFF\x06\0BC\x02\0"sv;
constexpr auto bgzf_empty_member = "\x1B\0\x03\0\0\0\0\0\0\0\0\0"sv;
constexpr u32 bgzf_overhead = bgzf_header.size() + 2 + gzip::trailer_bytes;
constexpr u32 bgzf_member_input = 0xFF00;

void put_stored(const Val<u32>& begin, const Val<u32>& bytes, const Val<bool>& is_last,
                PieceList& output) {
  output.put(convert<u32>(is_last), 1);
  output.put(bytes | ~bytes << 16, 4);
  output.copy_input(begin, bytes);
}

void frame_block(const FramedBlock& framed, PieceList& output) {
  const Val<u32>& size = framed.block.size;
  const Val<u32> bytes = min(framed.body.bytes, stored_size(size));
  if_(framed.opens_frame(), [&] {
    if_(framed.variant == Container::zlib, [&] { output.put_text(zlib_header); });
    if_(framed.variant == Container::gzip, [&] { output.put_text(gzip_header); });
    if_(framed.variant == Container::bgzf, [&] {
      output.put_text(bgzf_header);
      output.put(bytes + bgzf_overhead - 1, 2);
    });
  });
  if_(bytes < stored_size(size), [&] { output.copy_body(bytes); }).else_([&] {
    const Val<u32> first_half = select(size > max_stored_bytes, size / 2, 0);
    if_(first_half != 0, [&] { put_stored(0, first_half, false, output); });
    put_stored(first_half, size - first_half, framed.closes_frame(), output);
  });
  if_(framed.closes_frame() && framed.variant != Container::raw, [&] {
    if_(framed.variant == Container::zlib, [&] {
      output.put(swap_bytes(framed.checksum), 4);
    }).else_([&] {
      output.put(framed.checksum, 4);
      output.put(framed.frame_bytes, 4);
    });
  });
}

const LayOutKernel& lay_out() {
  static const LayOutKernel kernel = lay_out_kernel("deflate", frame_block);
  return kernel;
}

constexpr BodyCoder coder{.costs = {.window = max_distance,
                                    .codes_distances = true,
                                    .depths = {1, 2, 4, 6, 8, 12, 16, 32, 64}},
                          .uses_symbols = true,
                          .record = record_bodies,
                          .kernels = body_kernels,
                          .lay_out = lay_out};

BlockFormat one_member(Container container, u32 overhead, const BlockSummer* checksum) {
  return {.coder = &coder,
          .variant = static_cast<u32>(container),
          .overhead = {.per_chunk = overhead, .per_block = 2 * stored_header_bytes},
          .stream = {StreamShape::Kind::one_frame},
          .checksum = checksum};
}

std::vector<std::byte> bgzf_end_marker(std::span<const ChunkSizes> /*members*/) {
  const std::string marker = std::string(bgzf_header).append(bgzf_empty_member);
  const std::span bytes = std::as_bytes(std::span(marker));
  return {bytes.begin(), bytes.end()};
}

}  // namespace

std::unique_ptr<Encoder> raw_encoder(const CompressOptions& options) {
  return block_encoder(one_member(Container::raw, 0, nullptr), options);
}

std::unique_ptr<Encoder> zlib_encoder(const CompressOptions& options) {
  return block_encoder(one_member(Container::zlib, zlib_header.size() + 4, block_summer<adler32>()),
                       options);
}

std::unique_ptr<Encoder> gzip_encoder(const CompressOptions& options) {
  return block_encoder(
      one_member(Container::gzip, gzip::header_bytes + gzip::trailer_bytes, block_summer<crc32>()),
      options);
}

std::unique_ptr<Encoder> bgzf_encoder(const CompressOptions& options) {
  BlockFormat format = one_member(Container::bgzf, bgzf_overhead, block_summer<crc32>());
  format.stream = {StreamShape::Kind::many_chunks, bgzf_member_input, bgzf_end_marker};
  return block_encoder(format, options);
}

}  // namespace billow::codec::deflate
