/// Runs the waves of a batch whose format has a parser.

#include <algorithm>

#include "codec/batch/as_stream.hpp"
#include "codec/batch/device_table.hpp"
#include "codec/batch/direct.hpp"
#include "codec/batch/extents.hpp"
#include "codec/batch/plan.hpp"
#include "codec/bits/buffers.hpp"
#include "codec/wave/wave.hpp"

namespace billow::codec {
namespace {

/// A chunk of more than this many times a quick submission's input is decoded as a stream.
constexpr u64 slowest_chunk = 3;

class ParsingEngine final : public BatchEngine {
 public:
  ParsingEngine(const Device& device, const FormatRow& format, const DecompressOptions& options,
                const RowChoice& rows)
      : decoder_(device, format, options.dictionary, options.verify),
        dictionary_(options.dictionary.begin(), options.dictionary.end()),
        options_{.dictionary = dictionary_, .verify = options.verify, .memory = options.memory},
        rows_(rows) {}

  void record(Commands& commands, const BatchBuffers& buffers, std::span<const Chunk> chunks,
              const DeviceResults& results) const override {
    const std::vector<PlannedWave> waves =
        plan(buffers, chunks, in_order_of(chunks, &Chunk::input), Sizing::worst_case);
    const Scratch scratch = scratch_for(waves);
    for (const PlannedWave& planned : waves) {
      record_one(commands, buffers, planned, scratch, results);
    }
  }

  void record_deferred(Commands& commands, const BatchBuffers& buffers,
                       const Buffer<DeviceChunk>& chunks,
                       const DeviceResults& results) const override {
    record_device_table(commands, decoder_, options_.memory, buffers, chunks, results);
  }

  std::vector<ChunkResult> run(const BatchBuffers& buffers, std::span<const Chunk> chunks,
                               std::span<u32> consumed) const override {
    const bool can_be_direct = decoder_.parser().direct != nullptr && buffers.output &&
                               dictionary_.empty() && can_write_rows(decoder_.device.info().limits);
    const u64 largest_slot = can_be_direct ? largest_direct_slot(chunks, rows_) : 0;
    return largest_slot > 0 ? run_directly(buffers, chunks, consumed, largest_slot)
                            : run_generally(buffers, chunks, consumed);
  }

 private:
  /// Gives the general path only those chunks that the direct one has left.
  std::vector<ChunkResult> run_directly(const BatchBuffers& buffers, std::span<const Chunk> chunks,
                                        std::span<u32> consumed, u64 largest_slot) const {
    std::vector<ChunkResult> results = decode_directly(decoder_, buffers, chunks, largest_slot);
    std::vector<Chunk> left;
    for (std::size_t number = 0; number < chunks.size(); ++number) {
      if (results[number].status == deferred) {
        left.push_back(chunks[number]);
      }
    }
    if (!left.empty()) {
      auto result = results.begin();
      for (const ChunkResult& judged : run_generally(buffers, left, {})) {
        result = std::ranges::find(result, results.end(), deferred, &ChunkResult::status);
        *result = {judged.status, std::max(judged.size, result->size)};
      }
    }
    // A raw block ends only with its input.
    for (std::size_t number = 0; number < std::min(consumed.size(), chunks.size()); ++number) {
      const bool is_ok = results[number].status == ChunkStatus::ok;
      consumed[number] = is_ok ? static_cast<u32>(chunks[number].input.size) : 0;
    }
    return results;
  }

  std::vector<ChunkResult> run_generally(const BatchBuffers& buffers, std::span<const Chunk> chunks,
                                         std::span<u32> consumed) const {
    const WaveLimits limits(decoder_.device.info());
    const auto is_too_long = [&](u32 number) {
      return chunks[number].input.size > std::min(limits.input, slowest_chunk * limits.quick_input);
    };
    std::vector<u32> numbers = in_order_of(chunks, &Chunk::input);
    std::erase_if(numbers, is_too_long);
    const Sizing sizing = decoder_.parser().claims_scratch ? Sizing::likely : Sizing::worst_case;
    std::vector<ChunkResult> results =
        run_waves(buffers, plan(buffers, chunks, numbers, sizing), chunks.size(), consumed);
    for (u32 number = 0; number < chunks.size(); ++number) {
      if (results[number].status == ChunkStatus::over_limit || is_too_long(number)) {
        const StreamedChunk streamed =
            decode_as_stream(decoder_.device, *decoder_.row, options_, buffers, chunks[number]);
        results[number] = streamed.result;
        if (!consumed.empty()) {
          consumed[number] = streamed.consumed;
        }
      }
    }
    return results;
  }

  std::vector<PlannedWave> plan(const BatchBuffers& buffers, std::span<const Chunk> chunks,
                                std::span<const u32> numbers, Sizing sizing) const {
    return plan_batch(decoder_.parser(), decoder_.device.info(),
                      {.setup = decoder_.setup,
                       .memory = options_.memory,
                       .sizing = buffers.output ? sizing : Sizing::none,
                       .chunks = chunks,
                       .numbers = numbers,
                       .input_offset = buffers.input.offset(),
                       .output_offset = buffers.output ? buffers.output->offset() : 0,
                       .rows = rows_,
                       .host_memory = decoder_.host_memory.get()});
  }

  Scratch scratch_for(std::span<const PlannedWave> waves) const {
    ScratchSizes sizes;
    for (const PlannedWave& planned : waves) {
      sizes.grow_to(planned.plan.sizes);
    }
    return {decoder_.device, sizes};
  }

  void record_one(Commands& commands, const BatchBuffers& buffers, const PlannedWave& planned,
                  const Scratch& scratch, const DeviceResults& results) const {
    const Wave wave{.decoder = decoder_,
                    .plan = planned.plan,
                    .scratch = scratch,
                    .input = BoundBytes(slice_of(buffers.input, planned.input)).words,
                    .output = buffers.output
                                  ? BoundBytes(slice_of(*buffers.output, planned.output)).words
                                  : Buffer<u32>()};
    record_wave(commands, wave);
    record_report(commands, wave, results.results, results.consumed);
  }

  /// Runs the waves, and again for the chunks that they defer, until there are none.
  std::vector<ChunkResult> run_waves(const BatchBuffers& buffers, std::vector<PlannedWave> waves,
                                     u64 count, std::span<u32> consumed) const {
    const Device& device = decoder_.device;
    const Scratch scratch = scratch_for(waves);
    const DeviceResults on_device{device.allocate<ChunkResult>(count), device.allocate<u32>(count)};
    std::vector<ChunkResult> results(count);
    while (!waves.empty()) {
      Commands commands = device.commands();
      for (const PlannedWave& planned : waves) {
        record_one(commands, buffers, planned, scratch, on_device);
        commands.submit();
      }
      commands.read(results, on_device.results);
      if (!consumed.empty()) {
        commands.read(consumed, on_device.consumed);
      }
      commands.submit().wait();
      std::erase_if(waves,
                    [&](PlannedWave& planned) { return !keep_deferred(planned.plan, results); });
    }
    return results;
  }

  Decoder decoder_;
  std::vector<std::byte> dictionary_;
  DecompressOptions options_;
  RowChoice rows_;
};

}  // namespace

std::unique_ptr<BatchEngine> parsing_engine(const Device& device, const FormatRow& format,
                                            const DecompressOptions& options,
                                            const RowChoice& rows) {
  return std::make_unique<ParsingEngine>(device, format, options, rows);
}

}  // namespace billow::codec
