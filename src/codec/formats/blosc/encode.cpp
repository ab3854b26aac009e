/// Writes Blosc 1 chunks. Their blocks are shuffled, compressed as a batch of the inner format, and
/// then wrapped. No block is split, since the inner encoder already codes each 64 KiB by itself.

#include <fmt/format.h>

#include <ranges>

#include "codec/batch/extents.hpp"
#include "codec/bits/buffers.hpp"
#include "codec/encode/encoder.hpp"
#include "codec/encode/pack.hpp"
#include "codec/filter/shuffle_blocks.hpp"
#include "codec/formats/blosc/rows.hpp"
#include "codec/formats/blosc/spec.hpp"

namespace billow::codec::blosc {
namespace {

constexpr u32 lanes = 256;

/// `input` and `shuffled` are its places in those buffers, and `number` is its own in its chunk.
BILLOW_STRUCT(PlannedBlock, (u32, input), (u32, shuffled), (u32, bytes), (u32, number));
/// Even an empty chunk has a block, whose workgroup writes the header.
BILLOW_STRUCT(PlannedChunk, (u32, bytes), (u32, block_bytes), (u32, first_block), (u32, blocks));
/// `stream` counts from its chunk's start. `inner` is where the inner encoder left its data.
BILLOW_STRUCT(PlacedBlock, (PlannedChunk, chunk), (u32, chunk_at), (u32, chunk_bytes),
              (u32, stream), (u32, inner), (u32, stream_bytes));

BILLOW_ARGUMENTS(PlaceBlocksArguments, (Val<u32>, first_chunk), (In<PlannedChunk>, chunks),
                 (In<PlannedBlock>, blocks), (In<u32>, inner_offsets), (Out<PlacedBlock>, placed),
                 (InOut<u32>, offsets));

/// One workgroup, with a lane for each chunk. A stream that has not shrunk is stored, and so is a
/// whole chunk.
void place(const Parameters<PlaceBlocksArguments>& p) {
  Var<u32> written;
  if_(p.first_chunk != 0, [&] { written = p.offsets[p.first_chunk]; }).else_([&] {
    if_(local_index() == 0, [&] { p.offsets[0] = 0; });
  });
  for_(0, p.chunks.size(), lanes, [&](const Val<u32>& first) {
    const Val<u32> number = first + local_index();
    const Val<PlannedChunk> chunk = p.chunks[number];
    const auto each_stream = [&](const auto& visit) {
      Var<u32> at = header::bytes + 4 * chunk.blocks;
      for_(chunk.first_block, chunk.first_block + chunk.blocks, [&](const Val<u32>& block) {
        const Val<u32> bytes =
            min(p.inner_offsets[block + 1] - p.inner_offsets[block], p.blocks[block].bytes);
        visit(block, at, bytes);
        at += 4 + bytes;
      });
      return Val<u32>(at);
    };
    const Val<u32> bytes = min(each_stream([](const auto&...) {}), header::bytes + chunk.bytes);
    const Scanned<u32> sizes = workgroup_scan(select(number < p.chunks.size(), bytes, 0));
    const Val<u32> end = written + sizes.inclusive;
    each_stream([&](const Val<u32>& block, const Val<u32>& at, const Val<u32>& stream_bytes) {
      p.placed[block] =
          Val<PlacedBlock>{{chunk, end - bytes, bytes, at, p.inner_offsets[block], stream_bytes}};
    });
    if_(number < p.chunks.size(), [&] { p.offsets[p.first_chunk + number + 1] = end; });
    written += sizes.total;
  });
}

BILLOW_ARGUMENTS(WrapArguments, (Val<u32>, flags), (Val<u32>, output_begin),
                 (In<PlannedBlock>, blocks), (In<PlacedBlock>, placed), (In<u32>, input),
                 (In<u32>, shuffled), (In<u32>, inner), (InOut<u32>, output));

/// A workgroup for each block.
void wrap(const Parameters<WrapArguments>& p) {
  const Val<PlannedBlock> block = p.blocks[group_index()];
  const Val<PlacedBlock> placed = p.placed[group_index()];
  const Val<u32> chunk_at = p.output_begin + placed.chunk_at;
  const Val<bool> is_copied = placed.chunk_bytes == header::bytes + placed.chunk.bytes;
  const RunWriter writer{p.output, local_index(), lanes};
  const auto put_word = [&](const Val<u32>& at, const Val<u32>& value) {
    if_(local_index() == 0, [&] { Bytes(p.output).store32(chunk_at + at, value); });
  };
  if_(block.number == 0, [&] {
    put_word(0, p.flags | value_if(is_copied, header::memcpyed));
    put_word(header::nbytes, placed.chunk.bytes);
    put_word(header::blocksize, placed.chunk.block_bytes);
    put_word(header::cbytes, placed.chunk_bytes);
  });
  if_(is_copied, [&] {
    writer.copy(chunk_at + header::bytes + block.number * placed.chunk.block_bytes, p.input,
                block.input, block.bytes);
  }).else_([&] {
    put_word(header::bytes + 4 * block.number, placed.stream);
    put_word(placed.stream, placed.stream_bytes);
    const Val<u32> data = chunk_at + placed.stream + 4;
    if_(placed.stream_bytes == block.bytes, [&] {
      writer.copy(data, p.shuffled, block.shuffled, block.bytes);
    }).else_([&] { writer.copy(data, p.inner, placed.inner, placed.stream_bytes); });
  });
}

const TypedKernel<PlaceBlocksArguments>& place_blocks() {
  static const TypedKernel<PlaceBlocksArguments> kernel("blosc_place_blocks",
                                                        {.workgroup_size = lanes}, place);
  return kernel;
}

const TypedKernel<WrapArguments>& wrap_blocks() {
  static const TypedKernel<WrapArguments> kernel("blosc_wrap_blocks", {.workgroup_size = lanes},
                                                 wrap);
  return kernel;
}

struct InnerCodec {
  Format named;    ///< In the options.
  Format written;  ///< As each stream.
  u32 number;      ///< In the header.
};

const InnerCodec& inner_codec(Format format) {
  static constexpr std::array codecs{InnerCodec{Format::lz4, Format::lz4_block, 1},
                                     InnerCodec{Format::lz4_block, Format::lz4_block, 1},
                                     InnerCodec{Format::snappy, Format::snappy, 2},
                                     InnerCodec{Format::zlib, Format::zlib, 3},
                                     InnerCodec{Format::zstd, Format::zstd, 4}};
  const auto found = std::ranges::find(codecs, format, &InnerCodec::named);
  if (found == codecs.end()) {
    throw Error(ErrorCode::invalid_argument,
                fmt::format("Billow does not write Blosc with the codec {}", name_of(format)),
                "choose lz4, zstd, zlib or snappy");
  }
  return *found;
}

/// Some chunks whose shuffled and compressed blocks fit the budget together.
struct ChunkGroup {
  Cover input;
  std::vector<PlannedChunk> chunks;
  std::vector<PlannedBlock> blocks;
  std::vector<Extent> streams;
  u64 shuffled_bytes = 0;
  u64 inner_bound = 0;
};

class BloscEncoder final : public Encoder {
 public:
  explicit BloscEncoder(const CompressOptions& options)
      : blosc_(options.blosc),
        group_bytes_(options.memory / 7),
        inner_(make_encoder({.format = inner_codec(blosc_.codec).written,
                             .level = options.level,
                             .checksum = false,
                             .memory = options.memory / 3 * 2})) {
    if (blosc_.element_bytes < 1 || blosc_.element_bytes > 255) {
      throw Error(ErrorCode::invalid_argument,
                  fmt::format("Blosc has no elements of {} bytes", blosc_.element_bytes),
                  "choose a size from 1 to 255");
    }
  }

  u64 bound(u64 input_bytes) const override { return input_bytes + header::bytes; }
  StreamShape stream_shape() const override { return {}; }
  std::vector<Kernel> kernels() const override {
    return {shuffle_blocks(), place_blocks(), wrap_blocks()};
  }

  void record(Commands& commands, const EncodeJob& job) const override {
    const u64 binding = max_bound_bytes(commands.device().info().limits);
    std::vector<ChunkGroup> groups(1);
    for (const Extent& chunk : job.chunks) {
      Cover wider = groups.back().input;
      wider.add(chunk);
      const u64 bytes = groups.back().inner_bound + chunk.size;
      if (!groups.back().chunks.empty() &&
          (bytes > std::min(group_bytes_, binding / 8) || wider.extent().size > binding)) {
        groups.emplace_back();
      }
      add(chunk, groups.back());
    }
    const auto allocate = [&](u64 ChunkGroup::* bytes) {
      return commands.device().allocate<std::byte>(
          std::ranges::max(groups | std::views::transform(bytes)), Contents::undefined);
    };
    const Buffer<std::byte> shuffled = allocate(&ChunkGroup::shuffled_bytes);
    const Buffer<std::byte> inner = allocate(&ChunkGroup::inner_bound);
    u64 first_chunk = 0;
    for (ChunkGroup& group : groups) {
      record_group(commands, job, first_chunk, group, shuffled, inner);
      first_chunk += group.chunks.size();
    }
  }

 private:
  ShuffleKind shuffle_kind() const {
    using enum BloscOptions::Shuffle;
    return blosc_.shuffle == bits    ? ShuffleKind::bits
           : blosc_.shuffle == bytes ? ShuffleKind::bytes
                                     : ShuffleKind::none;
  }

  u32 flags() const {
    const ShuffleKind kind = shuffle_kind();
    return format_version | compressor_version << header::versionlz.first | header::dont_split |
           (kind == ShuffleKind::bytes ? header::byte_shuffle : 0) |
           (kind == ShuffleKind::bits ? header::bit_shuffle : 0) |
           inner_codec(blosc_.codec).number << header::compressor.first |
           blosc_.element_bytes << header::typesize.first;
  }

  /// Each plane of a block is a block of the inner encoder, unless that makes it large. Bits are
  /// shuffled only where the elements are a multiple of eight.
  u64 block_bytes_for(u64 chunk_bytes) const {
    const u64 element = blosc_.element_bytes;
    const u64 elements = std::clamp<u64>(max_block_input, std::bit_floor((256U << 10) / element),
                                         std::bit_floor((1U << 20) / element));
    const u64 unit = 8 * element;
    const bool needs_units = shuffle_kind() == ShuffleKind::bits && chunk_bytes >= unit;
    return std::clamp<u64>(needs_units ? chunk_bytes / unit * unit : chunk_bytes, 1,
                           elements * element);
  }

  void add(const Extent& chunk, ChunkGroup& group) const {
    const u64 block_bytes = block_bytes_for(chunk.size);
    const auto first_block = static_cast<u32>(group.blocks.size());
    u32 blocks = 0;
    for (u64 at = 0; at == 0 || at < chunk.size; at += block_bytes) {
      const u64 bytes = std::min(block_bytes, chunk.size - at);
      // `input` may wrap, until the group's start is taken from it.
      group.blocks.push_back({static_cast<u32>(chunk.offset + at),
                              static_cast<u32>(group.shuffled_bytes), static_cast<u32>(bytes),
                              blocks++});
      group.streams.push_back({group.shuffled_bytes, bytes});
      group.shuffled_bytes += (bytes + 3) / 4 * 4;
      group.inner_bound += inner_->bound(bytes);
    }
    group.chunks.push_back(
        {static_cast<u32>(chunk.size), static_cast<u32>(block_bytes), first_block, blocks});
    group.input.add(chunk);
  }

  void record_group(Commands& commands, const EncodeJob& job, u64 first_chunk, ChunkGroup& group,
                    const Buffer<std::byte>& shuffled, const Buffer<std::byte>& inner) const {
    const Device device = commands.device();
    const BoundBytes input(slice_of(job.input, group.input.extent()));
    std::vector<FilterJob> shuffles;
    u32 largest_block = 0;
    for (PlannedBlock& block : group.blocks) {
      block.input += input.begin - static_cast<u32>(group.input.extent().offset);
      shuffles.push_back({block.input,
                          block.shuffled,
                          block.bytes,
                          {shuffle_kind(), blosc_.element_bytes, block.bytes}});
      largest_block = std::max(largest_block, block.bytes);
    }
    const u64 parts = (largest_block / (32 << 10)) + 1;
    commands.run(shuffle_blocks(), groups(shuffles.size() * parts),
                 {.parts_per_job = parts, .jobs = shuffles, .from = input.words, .to = shuffled});

    const Buffer<u32> inner_offsets = temporary<u32>(device, group.blocks.size() + 1);
    inner_->record(commands, {.input = shuffled,
                              .chunks = group.streams,
                              .output = inner,
                              .offsets = inner_offsets,
                              .may_submit = job.may_submit});

    const Buffer<PlacedBlock> placed = temporary<PlacedBlock>(device, group.blocks.size());
    commands.run(place_blocks(), groups(1),
                 {.first_chunk = first_chunk,
                  .chunks = group.chunks,
                  .blocks = group.blocks,
                  .inner_offsets = inner_offsets,
                  .placed = placed,
                  .offsets = job.offsets});
    const BoundBytes output(job.output);
    commands.run(wrap_blocks(), groups(group.blocks.size()),
                 {.flags = flags(),
                  .output_begin = output.begin,
                  .blocks = group.blocks,
                  .placed = placed,
                  .input = input.words,
                  .shuffled = shuffled,
                  .inner = inner.as<u32>(),
                  .output = output.words});
  }

  BloscOptions blosc_;
  u64 group_bytes_;
  std::unique_ptr<Encoder> inner_;
};

}  // namespace

std::unique_ptr<Encoder> chunk_encoder(const CompressOptions& options) {
  return std::make_unique<BloscEncoder>(options);
}

}  // namespace billow::codec::blosc
