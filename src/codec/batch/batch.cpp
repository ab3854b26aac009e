/// Checks a batch, and runs its waves.

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "codec/batch/as_stream.hpp"
#include "codec/batch/plan.hpp"

namespace billow {
namespace {

using namespace codec;

u64 end_of(const Extent& extent) {
  return extent.offset + extent.size;
}

void require_inside(std::size_t chunk, std::string_view part, const Extent& extent, u64 size) {
  if (extent.offset > size || extent.size > size - extent.offset) {
    throw Error(ErrorCode::invalid_argument,
                fmt::format("chunk {} has {} bytes of {} at {}, past the end of {} bytes", chunk,
                            extent.size, part, extent.offset, size),
                "correct its offset or its size");
  }
}

/// The numbers of the chunks, in the order of one of their extents.
std::vector<u32> in_order_of(std::span<const Chunk> chunks, Extent Chunk::* part) {
  std::vector<u32> order(chunks.size());
  std::iota(order.begin(), order.end(), 0);
  const auto offset = [&](u32 number) { return (chunks[number].*part).offset; };
  if (!std::ranges::is_sorted(order, {}, offset)) {
    std::ranges::sort(order, {}, offset);
  }
  return order;
}

void check_chunks(std::span<const Chunk> chunks, u64 input_bytes, u64 output_bytes) {
  for (std::size_t number = 0; number < chunks.size(); ++number) {
    require_inside(number, "input", chunks[number].input, input_bytes);
    require_inside(number, "slot", chunks[number].slot, output_bytes);
  }
  std::optional<u32> previous;
  for (const u32 number : in_order_of(chunks, &Chunk::slot)) {
    if (chunks[number].slot.size == 0) {
      continue;
    }
    if (previous && chunks[number].slot.offset < end_of(chunks[*previous].slot)) {
      throw Error(ErrorCode::invalid_argument,
                  fmt::format("the slots of chunks {} and {} overlap", *previous, number),
                  "give each chunk bytes of its own");
    }
    previous = number;
  }
}

void require_one_a_chunk(std::string_view what, u64 count, u64 chunks) {
  if (count < chunks) {
    throw Error(ErrorCode::invalid_argument,
                fmt::format("{} {} cannot hold those of {} chunks", count, what, chunks),
                "allocate one for each chunk");
  }
}

Format named_format(const DecompressOptions& options) {
  if (options.format == Format::automatic) {
    throw Error(ErrorCode::invalid_argument, "a batch does not detect its format",
                "set `DecompressOptions::format`");
  }
  return options.format;
}

}  // namespace

struct BatchDecoder::State {
  State(const Device& device, const DecompressOptions& given)
      : codec(device, named_format(given), given.dictionary, given.verify),
        dictionary(given.dictionary.begin(), given.dictionary.end()),
        options(given) {
    options.dictionary = dictionary;
  }

  /// With no `output`, it only measures.
  std::vector<PlannedWave> plan(const Buffer<std::byte>& input, std::span<const Chunk> chunks,
                                const Buffer<std::byte>* output, Sizing sizing) const {
    check_chunks(chunks, input.size(), output != nullptr ? output->size() : 0);
    return plan_waves(codec, options.memory, output != nullptr ? sizing : Sizing::none, chunks,
                      in_order_of(chunks, &Chunk::input), input,
                      output != nullptr ? *output : input);
  }

  Scratch scratch_for(std::span<const PlannedWave> waves) const {
    ScratchSizes sizes;
    for (const PlannedWave& planned : waves) {
      sizes.grow_to(planned.wave.sizes());
    }
    return {codec.device, sizes};
  }

  void record(Commands& commands, const PlannedWave& planned, const Scratch& scratch,
              const Buffer<ChunkResult>& results, const Buffer<u32>& consumed) const {
    planned.wave.parse(commands, scratch, planned.input.words);
    if (!planned.wave.only_measures()) {
      planned.wave.resolve(commands, scratch, planned.input.words, codec.context,
                           planned.output.words);
    }
    planned.wave.report(commands, scratch, results, consumed);
  }

  std::vector<ChunkResult> run(const Buffer<std::byte>& input, std::span<const Chunk> chunks,
                               const Buffer<std::byte>* output, std::span<u32> consumed) const {
    if (!consumed.empty()) {
      require_one_a_chunk("consumed sizes", consumed.size(), chunks.size());
    }
    std::vector<ChunkResult> results = run_waves(input, chunks, output, consumed);
    u32 unwanted = 0;
    for (std::size_t number = 0; number < chunks.size(); ++number) {
      if (const auto [from, to] = chunks[number];
          results[number].status == ChunkStatus::over_limit) {
        results[number] = decode_as_stream(
            codec.device, options, input.slice(from.offset, from.size),
            output != nullptr ? std::optional(output->slice(to.offset, to.size)) : std::nullopt,
            consumed.empty() ? unwanted : consumed[number]);
      }
    }
    return results;
  }

  std::vector<ChunkResult> run_waves(const Buffer<std::byte>& input, std::span<const Chunk> chunks,
                                     const Buffer<std::byte>* output,
                                     std::span<u32> consumed) const {
    std::vector<PlannedWave> waves =
        plan(input, chunks, output,
             codec.setup.format == Format::zstd ? Sizing::likely : Sizing::worst_case);
    const Scratch scratch = scratch_for(waves);
    const Buffer<ChunkResult> on_device =
        codec.device.allocate<ChunkResult>(chunks.size(), Contents::undefined);
    const Buffer<u32> ends = codec.device.allocate<u32>(chunks.size(), Contents::undefined);
    std::vector<ChunkResult> results(chunks.size());
    while (!waves.empty()) {
      Commands commands = codec.device.commands();
      for (const PlannedWave& planned : waves) {
        record(commands, planned, scratch, on_device, ends);
        commands.submit();
      }
      commands.read(results, on_device);
      if (!consumed.empty()) {
        commands.read(consumed, ends);
      }
      commands.submit().wait();
      std::erase_if(waves,
                    [&](PlannedWave& planned) { return !planned.wave.keep_deferred(results); });
    }
    return results;
  }

  Codec codec;
  std::vector<std::byte> dictionary;
  DecompressOptions options;
};

BatchDecoder::BatchDecoder(const Device& device, const DecompressOptions& options)
    : state_(std::make_shared<const State>(device, options)) {}

void BatchDecoder::record(Commands& commands, const Buffer<std::byte>& input,
                          std::span<const Chunk> chunks, const Buffer<std::byte>& output,
                          const Buffer<ChunkResult>& results,
                          const std::optional<Buffer<u32>>& consumed) const {
  const Buffer<u32> ends =
      consumed ? *consumed : temporary<u32>(state_->codec.device, chunks.size());
  require_one_a_chunk("results", results.size(), chunks.size());
  require_one_a_chunk("consumed sizes", ends.size(), chunks.size());
  const std::vector<PlannedWave> waves = state_->plan(input, chunks, &output, Sizing::worst_case);
  const Scratch scratch = state_->scratch_for(waves);
  for (const PlannedWave& planned : waves) {
    state_->record(commands, planned, scratch, results, ends);
  }
}

std::vector<ChunkResult> BatchDecoder::run(const Buffer<std::byte>& input,
                                           std::span<const Chunk> chunks,
                                           const Buffer<std::byte>& output,
                                           std::span<u32> consumed) const {
  return state_->run(input, chunks, &output, consumed);
}

std::vector<ChunkResult> BatchDecoder::run(std::span<const std::byte> input,
                                           std::span<const Chunk> chunks,
                                           std::span<std::byte> output,
                                           std::span<u32> consumed) const {
  const Device& device = state_->codec.device;
  const Buffer<std::byte> on_device =
      device.allocate<std::byte>(output.size(), Contents::undefined);
  std::vector<ChunkResult> results = run(device.upload(input), chunks, on_device, consumed);

  // Only what was written comes back, in runs as long as the slots allow.
  constexpr u64 small_run = 1 << 20;
  Commands small_reads = device.commands();
  Extent written;
  const auto read_back = [&] {
    const std::span<std::byte> to = output.subspan(written.offset, written.size);
    const Buffer<std::byte> from = on_device.slice(written.offset, written.size);
    if (written.size >= small_run) {
      device.read(to, from);
    } else if (written.size > 0) {
      small_reads.read(to, from);
    }
  };
  for (const u32 number : in_order_of(chunks, &Chunk::slot)) {
    if (chunks[number].slot.offset != end_of(written)) {
      read_back();
      written = {chunks[number].slot.offset, 0};
    }
    written.size += results[number].size;
  }
  read_back();
  small_reads.submit().wait();
  return results;
}

std::vector<ChunkResult> BatchDecoder::sizes(const Buffer<std::byte>& input,
                                             std::span<const Extent> chunks,
                                             std::span<u32> consumed) const {
  std::vector<Chunk> without_slots;
  without_slots.reserve(chunks.size());
  for (const Extent& extent : chunks) {
    without_slots.push_back({.input = extent});
  }
  return state_->run(input, without_slots, nullptr, consumed);
}

std::vector<ChunkResult> BatchDecoder::sizes(std::span<const std::byte> input,
                                             std::span<const Extent> chunks,
                                             std::span<u32> consumed) const {
  return sizes(state_->codec.device.upload(input), chunks, consumed);
}

}  // namespace billow
