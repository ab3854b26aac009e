/// Writes Zstandard frames. XXH64 is serial, so a long stream is many of them, each with its size.

#include "codec/checksum/xxhash.hpp"
#include "codec/formats/zstd/rows.hpp"
#include "codec/formats/zstd/spec.hpp"
#include "codec/formats/zstd/write_blocks.hpp"

namespace billow::codec::zstd {
namespace {

constexpr u32 block_header_bytes = 3;
constexpr u32 max_frame_overhead = 14;

/// RFC 8878, 3.1.1.1. A frame of about one block is its own window.
void put_frame_header(const FramedBlock& framed, PieceList& output) {
  constexpr u32 two_byte_bias = 256;
  constexpr u32 window_of_128_kib = 7 << 3;
  const Val<u32>& size = framed.frame_bytes;
  const Val<u32> size_flag =
      convert<u32>(size >= two_byte_bias) + convert<u32>(size > 0xFFFF + two_byte_bias);
  const Val<bool> is_single = size_flag < 2;
  output.put(magic_number, 4);
  output.put(descriptor::content_size.holding(size_flag) |
                 value_if(framed.has_checksum, descriptor::checksum) |
                 value_if(is_single, descriptor::single_segment),
             1);
  output.put(window_of_128_kib, value_if(!is_single, 1));
  output.put(size - value_if(size_flag == 1, two_byte_bias), 1 << size_flag);
}

void frame_block(const FramedBlock& framed, PieceList& output) {
  const auto put_header = [&](BlockType type, const Val<u32>& bytes) {
    output.put(value_if(framed.closes_frame(), block_header::last_block) |
                   block_header::type.holding(static_cast<u32>(type)) |
                   block_header::size.holding(bytes),
               block_header_bytes);
  };
  if_(framed.opens_frame(), [&] { put_frame_header(framed, output); });
  if_(framed.body.bytes < framed.block.size, [&] {
    put_header(BlockType::compressed, framed.body.bytes);
    output.copy_body(framed.body.bytes);
  }).else_([&] {
    put_header(BlockType::raw, framed.block.size);
    output.copy_input(0, framed.block.size);
  });
  output.put(framed.checksum, value_if(framed.closes_frame() && framed.has_checksum, 4));
}

const LayOutKernel& lay_out() {
  static const LayOutKernel kernel = lay_out_kernel("zstd", frame_block);
  return kernel;
}

constexpr BodyCoder coder{.costs = {.codes_distances = true, .has_repeats = true},
                          .uses_symbols = true,
                          .record =
                              [](const BodyStage& stage) {
                                record_literal_sections(stage);
                                record_sequence_sections(stage);
                              },
                          .kernels =
                              [] {
                                std::vector<Kernel> all = literal_section_kernels();
                                all.push_back(sequence_section_kernel());
                                return all;
                              },
                          .lay_out = lay_out};

/// The Zstandard seekable format, 0.1.0: a skippable frame with the sizes of all the others.
std::vector<std::byte> seek_table(std::span<const ChunkSizes> frames) {
  constexpr u32 table_magic_number = 0x184D2A5E;
  constexpr u32 footer_magic_number = 0x8F92EAB1;
  constexpr u32 footer_bytes = 9;
  std::vector<std::byte> table;
  const auto put = [&](u64 word) {
    for (u32 shift = 0; shift < 32; shift += 8) {
      table.push_back(static_cast<std::byte>(word >> shift));
    }
  };
  put(table_magic_number);
  put((8 * frames.size()) + footer_bytes);
  for (const ChunkSizes& frame : frames) {
    put(frame.output);
    put(frame.input);
  }
  put(frames.size());
  table.push_back({});  // Its entries have no checksums.
  put(footer_magic_number);
  return table;
}

}  // namespace

std::unique_ptr<Encoder> frame_encoder(const CompressOptions& options) {
  return block_encoder(
      {.coder = &coder,
       .overhead = {.per_chunk = max_frame_overhead, .per_block = block_header_bytes},
       .stream = {.kind = StreamShape::Kind::many_chunks,
                  .ending = options.seekable ? seek_table : nullptr},
       .checksum = options.checksum ? block_summer<xxh64_by_workgroup>() : nullptr},
      options);
}

}  // namespace billow::codec::zstd
