#include "codec/formats/blosc/chunks.hpp"

#include "codec/formats/blosc/spec.hpp"
#include "parallel/workgroup.hpp"

namespace billow::codec::blosc {
namespace {

/// A chunk with no blocks is listed as stored pieces of this size, for many workgroups to copy.
constexpr u32 copied_piece_bytes = 64 << 10;
/// Its size, and a byte.
constexpr u32 least_stream_bytes = 5;

/// How a chunk's output is cut into blocks, and those into streams.
struct Layout {
  explicit Layout(const OuterChunk& chunk)
      : flags(chunk.word_at(0)),
        is_copied(has(flags, header::memcpyed)),
        output_bytes(chunk.word_at(header::nbytes)),
        input_bytes(chunk.word_at(header::cbytes)),
        element_bytes(header::typesize.of(flags)),
        block_bytes(select(is_copied, copied_piece_bytes, chunk.word_at(header::blocksize))),
        whole_blocks(output_bytes / block_bytes),
        blocks(whole_blocks + min(output_bytes % block_bytes, 1)),
        splits(select(has(flags, header::dont_split | header::memcpyed) ||
                          element_bytes > max_splits ||
                          block_bytes / element_bytes < min_split_elements,
                      1, element_bytes)) {}

  /// A last, shorter block is never split.
  Val<u32> streams() const { return whole_blocks * splits + (blocks - whole_blocks); }

  Val<u32> flags;
  Val<bool> is_copied;
  Val<u32> output_bytes;
  Val<u32> input_bytes;
  Val<u32> element_bytes;
  Val<u32> block_bytes;
  Val<u32> whole_blocks;
  Val<u32> blocks;
  Val<u32> splits;
};

Val<bool> is_valid(const OuterChunk& chunk, const Layout& layout) {
  const Val<u32> after_header = layout.input_bytes - header::bytes;
  const Val<bool> has_valid_blocks = header::compressor.of(layout.flags) < compressors &&
                                     header::versionlz.of(layout.flags) == compressor_version &&
                                     layout.block_bytes % layout.splits == 0 &&
                                     layout.blocks <= after_header / 4 &&
                                     layout.streams() <= after_header / least_stream_bytes;
  return layout.output_bytes <= max_size && layout.element_bytes != 0 &&
         !has(layout.flags, header::reserved) &&
         chunk.word_at(header::blocksize) - 1 < layout.output_bytes &&
         select(layout.is_copied, after_header == layout.output_bytes, has_valid_blocks);
}

Val<Shuffle> shuffle_of(const Layout& layout) {
  Var<ShuffleKind> kind = ShuffleKind::none;
  if_(has(layout.flags, header::bit_shuffle), [&] { kind = ShuffleKind::bits; });
  if_(has(layout.flags, header::byte_shuffle) && layout.element_bytes > 1,
      [&] { kind = ShuffleKind::bytes; });
  return {{select(layout.is_copied, ShuffleKind::none, kind), layout.element_bytes,
           layout.block_bytes}};
}

Val<WrapperHeader> read_header(const OuterChunk& chunk) {
  const Layout layout(chunk);
  const Val<u32> version = header::version.of(layout.flags);
  Var<ChunkStatus> status = ChunkStatus::ok;
  const auto fail_if = [&](const Val<bool>& condition, ChunkStatus fault) {
    status = select(status == ChunkStatus::ok && condition, fault, status);
  };
  fail_if(version > format_version && version <= last_blosc2_version, ChunkStatus::unsupported);
  fail_if(version != format_version, ChunkStatus::corrupt);
  fail_if(chunk.size < header::bytes || chunk.size < layout.input_bytes, ChunkStatus::truncated);
  fail_if(layout.input_bytes < header::bytes, ChunkStatus::corrupt);
  fail_if(layout.output_bytes != 0 && !is_valid(chunk, layout), ChunkStatus::corrupt);
  return {{status, layout.input_bytes, layout.output_bytes,
           select(layout.output_bytes != 0, layout.streams(), 0), shuffle_of(layout)}};
}

/// Lists the streams of one block, and returns whether they lie inside the chunk.
Val<bool> list_block(const OuterChunk& chunk, const Layout& layout, const Val<u32>& block,
                     const AddInner& add) {
  const Val<u32> output = block * layout.block_bytes;
  const Val<u32> streams = select(block < layout.whole_blocks, layout.splits, 1);
  const Val<u32> stream_output = min(layout.block_bytes, layout.output_bytes - output) / streams;
  const Val<u32> codec = first_inner_codec + header::compressor.of(layout.flags);
  Var<u32> at = chunk.word_at(header::bytes + 4 * block);
  Var<bool> is_inside = true;
  for_(0, streams, [&](const Val<u32>& stream) {
    const Val<u32> size = chunk.word_at(at);
    is_inside = add_sat(add_sat(at, 4), size) <= layout.input_bytes;
    break_if(!is_inside);
    add(block * layout.splits + stream, select(size == stream_output, stored_inner_chunk, codec),
        {{at + 4, size, output + stream * stream_output, stream_output}});
    at += 4 + size;
  });
  return is_inside;
}

Val<bool> list_streams(const OuterChunk& chunk, const Val<WrapperHeader>& stated,
                       const AddInner& add) {
  const Layout layout(chunk);
  Var<bool> is_inside = true;
  parallel::share_out(
      0, select(stated.output_bytes != 0, layout.blocks, 0), [&](const Val<u32>& block) {
        if_(layout.is_copied, [&] {
          const Val<u32> output = block * layout.block_bytes;
          const Val<u32> bytes = min(layout.block_bytes, layout.output_bytes - output);
          add(block, stored_inner_chunk, {{header::bytes + output, bytes, output, bytes}});
        }).else_([&] { is_inside = list_block(chunk, layout, block, add) && is_inside; });
      });
  return is_inside;
}

}  // namespace

const UnwrapKernel& unwrap() {
  static const UnwrapKernel kernel = unwrap_kernel("blosc_unwrap", read_header, list_streams);
  return kernel;
}

}  // namespace billow::codec::blosc
