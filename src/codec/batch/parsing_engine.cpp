/// Runs the waves of a batch whose format has a parser.

#include <algorithm>

#include "codec/batch/as_stream.hpp"
#include "codec/batch/device_table.hpp"
#include "codec/batch/direct.hpp"
#include "codec/batch/extents.hpp"
#include "codec/batch/plan.hpp"
#include "codec/bits/buffers.hpp"
#include "codec/lz/direct.hpp"
#include "codec/wave/wave.hpp"

namespace billow::codec {
namespace {

/// A chunk of more than this many times a quick submission's input is decoded as a stream.
constexpr u64 slowest_chunk = 3;

class ParsingEngine final : public BatchEngine {
 public:
  ParsingEngine(const Device& device, const FormatRow& format, const DecompressOptions& options,
                const Crowd& crowd)
      : decoder_(device, format, options.dictionary, options.verify),
        dictionary_(options.dictionary.begin(), options.dictionary.end()),
        options_{.dictionary = dictionary_, .verify = options.verify, .memory = options.memory},
        crowd_(crowd) {}

  void record(Commands& commands, const BatchBuffers& buffers, std::span<const Chunk> chunks,
              const DeviceResults& results) const override {
    record_waves(commands, buffers, chunks, in_order_of(chunks, &Chunk::input), Sizing::worst_case,
                 results, [] {});
  }

  void record_deferred(Commands& commands, const BatchBuffers& buffers,
                       const Buffer<DeviceChunk>& chunks,
                       const DeviceResults& results) const override {
    record_device_table(commands, decoder_, options_.memory, buffers, chunks, results);
  }

  std::vector<ChunkResult> run(const BatchBuffers& buffers, std::span<const Chunk> chunks,
                               std::span<u32> consumed) const override {
    const auto direct = decoder_.parser().direct;
    const bool can_be_direct = direct != nullptr && buffers.output && dictionary_.empty() &&
                               chunks.size() >= crowd_.jobs &&
                               can_write_rows(decoder_.device.info().limits);
    const DirectShare share =
        can_be_direct ? direct_share(chunks, direct().takes_only_stored, crowd_) : DirectShare{};
    return share.largest_slot > 0 ? run_directly(buffers, chunks, consumed, share)
                                  : run_generally(buffers, chunks, consumed, Sizing::likely);
  }

 private:
  /// Gives the general path only those chunks that the direct one has left.
  std::vector<ChunkResult> run_directly(const BatchBuffers& buffers, std::span<const Chunk> chunks,
                                        std::span<u32> consumed, const DirectShare& share) const {
    std::vector<ChunkResult> results;
    const std::vector<u32> left = decode_directly(decoder_, buffers, chunks, share, results);
    // It finishes only a chunk whose data ends with its input.
    for (std::size_t number = 0; number < std::min(consumed.size(), chunks.size()); ++number) {
      consumed[number] = static_cast<u32>(chunks[number].input.size);
    }
    run_again(buffers, chunks, left, Sizing::likely, results, consumed);
    return results;
  }

  /// Decodes the chunks that have been deferred. Each keeps any output that it has written.
  void run_again(const BatchBuffers& buffers, std::span<const Chunk> chunks,
                 std::span<const u32> numbers, Sizing sizing, std::span<ChunkResult> results,
                 std::span<u32> consumed) const {
    if (numbers.empty()) {
      return;
    }
    std::vector<Chunk> again;
    again.reserve(numbers.size());
    for (const u32 number : numbers) {
      again.push_back(chunks[number]);
    }
    std::vector<u32> now_consumed(consumed.empty() ? 0 : again.size());
    const std::vector<ChunkResult> now = run_generally(buffers, again, now_consumed, sizing);
    for (std::size_t which = 0; which < numbers.size(); ++which) {
      ChunkResult& result = results[numbers[which]];
      result = {now[which].status, std::max(now[which].size, result.size)};
      if (!consumed.empty()) {
        consumed[numbers[which]] = now_consumed[which];
      }
    }
  }

  std::vector<ChunkResult> run_generally(const BatchBuffers& buffers, std::span<const Chunk> chunks,
                                         std::span<u32> consumed, Sizing sizing) const {
    const WaveLimits limits(decoder_.device.info());
    const u64 longest = std::min(limits.input, slowest_chunk * limits.quick_input);
    std::vector<u32> numbers = in_order_of(chunks, &Chunk::input);
    std::vector<u32> streamed;
    const auto fits = [&](std::size_t number) { return chunks[number].input.size <= longest; };
    if (!holds_for_all(chunks.size(), fits)) {
      std::ranges::remove_copy_if(numbers, std::back_inserter(streamed), fits);
      std::erase_if(numbers, std::not_fn(fits));
    }
    std::vector<ChunkResult> results = run_waves(buffers, chunks, numbers, sizing, consumed);

    std::vector<u32> short_of_scratch;
    for (const u32 number : numbers) {
      if (results[number].status == deferred) {
        short_of_scratch.push_back(number);
      } else if (results[number].status == ChunkStatus::over_limit) {
        streamed.push_back(number);
      }
    }
    run_again(buffers, chunks, short_of_scratch, Sizing::worst_case, results, consumed);
    for (const u32 number : streamed) {
      const StreamedChunk chunk =
          decode_as_stream(decoder_.device, *decoder_.row, options_, buffers, chunks[number]);
      results[number] = chunk.result;
      if (!consumed.empty()) {
        consumed[number] = chunk.consumed;
      }
    }
    return results;
  }

  std::vector<ChunkResult> run_waves(const BatchBuffers& buffers, std::span<const Chunk> chunks,
                                     std::span<const u32> numbers, Sizing sizing,
                                     std::span<u32> consumed) const {
    const Device& device = decoder_.device;
    const DeviceResults on_device{device.allocate<ChunkResult>(chunks.size()),
                                  device.allocate<u32>(chunks.size())};
    Commands commands = device.commands();
    record_waves(commands, buffers, chunks, numbers, sizing, on_device, [&] { commands.submit(); });
    std::vector<ChunkResult> results(chunks.size());
    commands.read(results, on_device.results);
    if (!consumed.empty()) {
      commands.read(consumed, on_device.consumed);
    }
    commands.submit().wait();
    return results;
  }

  void record_waves(Commands& commands, const BatchBuffers& buffers, std::span<const Chunk> chunks,
                    std::span<const u32> numbers, Sizing sizing, const DeviceResults& results,
                    const std::function<void()>& after_each) const {
    const BatchPlan batch(decoder_.parser(), decoder_.device.info(),
                          {.setup = decoder_.setup,
                           .memory = options_.memory,
                           .sizing = buffers.output ? sizing : Sizing::none,
                           .chunks = chunks,
                           .numbers = numbers,
                           .input_offset = buffers.input.offset(),
                           .output_offset = buffers.output ? buffers.output->offset() : 0,
                           .crowd = crowd_});
    std::optional<Scratch> scratch;
    for (std::size_t number = 0; number < batch.waves(); ++number) {
      const auto [plan, input, output] = batch.wave(number);
      if (!scratch) {
        scratch.emplace(decoder_.device, batch.waves() == 1 ? plan.sizes : batch.most_scratch());
      }
      const Wave wave{.decoder = decoder_,
                      .plan = plan,
                      .scratch = *scratch,
                      .input = BoundBytes(slice_of(buffers.input, input)).words,
                      .output = buffers.output ? BoundBytes(slice_of(*buffers.output, output)).words
                                               : Buffer<u32>()};
      record_wave(commands, wave);
      record_report(commands, wave, results.results, results.consumed);
      after_each();
    }
  }

  Decoder decoder_;
  std::vector<std::byte> dictionary_;
  DecompressOptions options_;
  Crowd crowd_;
};

}  // namespace

std::unique_ptr<BatchEngine> parsing_engine(const Device& device, const FormatRow& format,
                                            const DecompressOptions& options, const Crowd& crowd) {
  return std::make_unique<ParsingEngine>(device, format, options, crowd);
}

}  // namespace billow::codec
