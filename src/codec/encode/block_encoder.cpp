/// Records the stages of compression for each wave of blocks: match, code, sum, lay out and pack.

#include <algorithm>

#include "codec/batch/extents.hpp"
#include "codec/bits/buffers.hpp"
#include "codec/encode/block_format.hpp"
#include "codec/encode/block_plan.hpp"
#include "parallel/sizes.hpp"

namespace billow::codec {
namespace {

/// What the waves of one job use in turn.
struct EncodeScratch {
  static constexpr u64 per_block = sizeof(InputBlock) + sizeof(BlockBody) + sizeof(BlockLayout) +
                                   (max_pieces * sizeof(OutputPiece)) +
                                   ((sections_per_block + 1) * sizeof(u32));
  static u64 per_byte(const BodyCoder& coder) { return coder.uses_symbols ? 6 : 4; }

  EncodeScratch(const Device& device, const BodyCoder& coder, std::span<const BlockWave> waves) {
    u64 bytes = 0;
    u64 count = 0;
    for (const BlockWave& wave : waves) {
      bytes = std::max<u64>(bytes, wave.scratch_bytes);
      count = std::max<u64>(count, wave.blocks.size());
    }
    const auto allocate = [&]<class T>(Buffer<T>& buffer, u64 elements) {
      buffer = device.allocate<T>(elements, Contents::undefined);
    };
    allocate(links, bytes / 2);
    allocate(matches, bytes / shortest_match);
    allocate(symbols, coder.uses_symbols ? bytes / 2 : 1);
    allocate(blocks, count);
    allocate(match_counts, count * sections_per_block);
    allocate(bodies, count);
    allocate(checksums, count);
    allocate(layouts, count);
    allocate(pieces, count * max_pieces);
  }

  Buffer<u32> links;  ///< And then the blocks' bodies.
  Buffer<Vec2<u32>> matches;
  Buffer<u32> symbols;
  Buffer<InputBlock> blocks;
  Buffer<u32> match_counts;
  Buffer<BlockBody> bodies;
  Buffer<u32> checksums;
  Buffer<BlockLayout> layouts;
  Buffer<OutputPiece> pieces;
};

class BlockEncoder final : public Encoder {
 public:
  BlockEncoder(const BlockFormat& format, const CompressOptions& options)
      : format_(format),
        coder_(*format.coder),
        settings_(match_settings(coder_.costs, options.level)),
        memory_(options.memory) {}

  u64 bound(u64 input_bytes) const override {
    const u64 blocks = std::max<u64>(parallel::parts_of(input_bytes, max_block_input), 1);
    const Overhead& overhead = format_.overhead;
    return input_bytes + overhead.per_chunk + (blocks * overhead.per_block) +
           (input_bytes / 255 * overhead.per_255_bytes);
  }

  StreamShape stream_shape() const override { return format_.stream; }

  std::vector<Kernel> kernels() const override {
    std::vector<Kernel> all = match_kernels();
    std::ranges::copy(coder_.kernels(), std::back_inserter(all));
    if (format_.checksum != nullptr) {
      std::ranges::copy(format_.checksum->kernels(), std::back_inserter(all));
    }
    all.insert(all.end(), {coder_.lay_out(), pack_pieces()});
    return all;
  }

  void record(Commands& commands, const EncodeJob& job) const override {
    const Device device = commands.device();
    const StreamState stream = job.stream.value_or(StreamState{});
    std::vector<BlockWave> waves =
        plan_blocks(job.chunks, {.looks_back = format_.looks_back,
                                 .frames_each_block = format_.frames_each_block,
                                 .resumes = stream.resumes,
                                 .pauses = stream.pauses,
                                 .scratch_per_byte = EncodeScratch::per_byte(coder_),
                                 .scratch_per_block = EncodeScratch::per_block,
                                 .memory = wave_memory(device.info()),
                                 .binding_bytes = max_bound_bytes(device.info().limits)});
    const EncodeScratch scratch(device, coder_, waves);
    const Buffer<PackProgress> progress = device.allocate<PackProgress>(1, Contents::undefined);
    commands.clear(progress);
    const Buffer<Sums> sums = temporary<Sums>(device, job.chunks.size());
    commands.clear(sums);
    const Buffer<u32> running_checksum = job.stream ? stream.checksum : device.allocate<u32>(1);

    for (BlockWave& wave : waves) {
      if (job.may_submit && &wave != waves.data()) {
        commands.submit();
      }
      const MatchStage matching = start_wave(commands, job, scratch, wave);
      const Grid each_block = groups(wave.blocks.size());
      record_matching(commands, settings_, matching);
      coder_.record({.commands = commands,
                     .each_block = each_block,
                     .matching = matching,
                     .symbols = scratch.symbols,
                     .body_words = scratch.links,
                     .bodies = scratch.bodies});
      if (format_.checksum != nullptr) {
        format_.checksum->record(commands, wave.blocks.size(),
                                 {.blocks = matching.blocks,
                                  .input = matching.input,
                                  .chunk_sums = sums,
                                  .running = running_checksum,
                                  .checksums = scratch.checksums});
      }
      commands.run(coder_.lay_out(), groups(1),
                   {.variant = format_.variant,
                    .has_checksum = static_cast<u32>(format_.checksum != nullptr),
                    .earlier_bytes = static_cast<u32>(stream.earlier_bytes),
                    .blocks = matching.blocks,
                    .bodies = scratch.bodies.slice(0, wave.blocks.size()),
                    .checksums = scratch.checksums,
                    .progress = progress,
                    .pieces = scratch.pieces,
                    .layouts = scratch.layouts,
                    .offsets = job.offsets});
      // A run of literals may be as long as its chunk.
      const u64 parts = std::clamp<u64>(wave.largest_chunk / (4 * independent_bytes), 1, 64);
      const BoundBytes output(job.output);
      commands.run(pack_pieces(), groups(wave.blocks.size() * parts),
                   {.parts_per_block = parts,
                    .output_begin = output.begin,
                    .layouts = scratch.layouts,
                    .pieces = scratch.pieces,
                    .input = matching.input,
                    .body_words = scratch.links,
                    .output = output.words});
    }
  }

 private:
  u64 wave_memory(const DeviceInfo& device) const {
    // A CPU takes seconds over this much, at the highest level.
    constexpr u64 most_without_gpu = 16 << 20;
    // The pool rounds each buffer up by as much as an eighth.
    const u64 budget = memory_ / 8 * 7;
    return device.kind == DeviceKind::gpu ? budget : std::min(budget, most_without_gpu);
  }

  /// Binds the wave's input, and sends its table of blocks.
  static MatchStage start_wave(Commands& commands, const EncodeJob& job,
                               const EncodeScratch& scratch, BlockWave& wave) {
    const BoundBytes input(slice_of(job.input, wave.input));
    for (InputBlock& block : wave.blocks) {
      block.input += input.begin;
    }
    const Buffer<InputBlock> blocks = scratch.blocks.slice(0, wave.blocks.size());
    commands.write(blocks, wave.blocks);
    return {.blocks = blocks,
            .largest_block = std::max(wave.largest_block, 1U),
            .input = input.words,
            .links = scratch.links,
            .matches = scratch.matches,
            .match_counts = scratch.match_counts};
  }

  BlockFormat format_;
  const BodyCoder& coder_;
  MatchSettings settings_;
  u64 memory_;
};

}  // namespace

std::unique_ptr<Encoder> block_encoder(const BlockFormat& format, const CompressOptions& options) {
  return std::make_unique<BlockEncoder>(format, options);
}

}  // namespace billow::codec
