/// The public calls for a batch: they check its chunks, and pass it to its format's engine.

#include <fmt/format.h>

#include "codec/batch/device_table.hpp"
#include "codec/batch/extents.hpp"
#include "codec/batch/from_host.hpp"
#include "codec/bits/buffers.hpp"

namespace billow {
namespace {

using namespace codec;

bool is_inside(const Extent& extent, u64 size) {
  return extent.offset <= size && extent.size <= size - extent.offset;
}

[[noreturn]] void fail_outside(std::size_t chunk, std::string_view part, const Extent& extent,
                               u64 size) {
  throw Error(ErrorCode::invalid_argument,
              fmt::format("chunk {} has {} bytes of {} at {}, past the end of {} bytes", chunk,
                          extent.size, part, extent.offset, size),
              "correct its offset or its size");
}

void check_chunks(std::span<const Chunk> chunks, u64 input_bytes, u64 output_bytes) {
  // Usually each slot comes after the last one's.
  if (holds_for_all(chunks.size(), [&](std::size_t number) {
        const auto& [input, slot] = chunks[number];
        return is_inside(input, input_bytes) && is_inside(slot, output_bytes) &&
               (number == 0 || slot.offset >= end_of(chunks[number - 1].slot));
      })) {
    return;
  }
  for (std::size_t number = 0; number < chunks.size(); ++number) {
    const auto& [input, slot] = chunks[number];
    if (!is_inside(input, input_bytes)) {
      fail_outside(number, "input", input, input_bytes);
    }
    if (!is_inside(slot, output_bytes)) {
      fail_outside(number, "slot", slot, output_bytes);
    }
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

void check_arguments_of_run(std::span<const Chunk> chunks, u64 input_bytes, u64 output_bytes,
                            std::span<const u32> consumed) {
  check_chunks(chunks, input_bytes, output_bytes);
  if (!consumed.empty()) {
    require_one_a_chunk("consumed sizes", consumed.size(), chunks.size());
  }
}

std::unique_ptr<BatchEngine> engine_for(const Device& device, const DecompressOptions& options) {
  if (options.format == Format::automatic) {
    throw Error(ErrorCode::invalid_argument, "a batch does not detect its format",
                "set `DecompressOptions::format`");
  }
  const FormatRow& format = row_of(options.format);
  return format.wrapper != nullptr ? wrapping_engine(device, format, options)
                                   : parsing_engine(device, format, options);
}

}  // namespace

struct BatchDecoder::State {
  /// The caller's buffers, cut to one element a chunk.
  DeviceResults results_in(const Buffer<ChunkResult>& results,
                           const std::optional<Buffer<u32>>& consumed, u64 chunks) const {
    require_one_a_chunk("results", results.size(), chunks);
    require_one_a_chunk("consumed sizes", consumed ? consumed->size() : chunks, chunks);
    return {results.slice(0, chunks),
            consumed ? consumed->slice(0, chunks) : temporary<u32>(device, chunks)};
  }

  std::vector<ChunkResult> run(const BatchBuffers& buffers, std::span<const Chunk> chunks,
                               std::span<u32> consumed) const {
    check_arguments_of_run(chunks, buffers.input.size(), buffers.output_or_none().size(), consumed);
    return engine->run(buffers, chunks, consumed);
  }

  Device device;
  std::unique_ptr<BatchEngine> engine;
};

BatchDecoder::BatchDecoder(const Device& device, const DecompressOptions& options)
    : state_(std::make_shared<const State>(device, engine_for(device, options))) {}

void BatchDecoder::record(Commands& commands, const Buffer<std::byte>& input,
                          std::span<const Chunk> chunks, const Buffer<std::byte>& output,
                          const Buffer<ChunkResult>& results,
                          const std::optional<Buffer<u32>>& consumed) const {
  const DeviceResults to = state_->results_in(results, consumed, chunks.size());
  check_chunks(chunks, input.size(), output.size());
  state_->engine->record(commands, {input, output}, chunks, to);
}

void BatchDecoder::record_table(Commands& commands, const Buffer<std::byte>& input,
                                const Buffer<DeviceChunk>& chunks, const Buffer<std::byte>& output,
                                const Buffer<ChunkResult>& results,
                                const std::optional<Buffer<u32>>& consumed) const {
  const DeviceResults to = state_->results_in(results, consumed, chunks.size());
  if (chunks.size() > 0) {
    record_table_check(commands, state_->device, {input, output}, chunks, to);
    state_->engine->record_deferred(commands, {input, output}, chunks, to);
  }
}

std::vector<ChunkResult> BatchDecoder::run(const Buffer<std::byte>& input,
                                           std::span<const Chunk> chunks,
                                           const Buffer<std::byte>& output,
                                           std::span<u32> consumed) const {
  return state_->run({input, output}, chunks, consumed);
}

std::vector<ChunkResult> BatchDecoder::run(std::span<const std::byte> input,
                                           std::span<const Chunk> chunks,
                                           std::span<std::byte> output,
                                           std::span<u32> consumed) const {
  check_arguments_of_run(chunks, input.size(), output.size(), consumed);
  return run_from_host(state_->device, *state_->engine, {input, chunks, output, consumed});
}

std::vector<ChunkResult> BatchDecoder::sizes(const Buffer<std::byte>& input,
                                             std::span<const Extent> chunks,
                                             std::span<u32> consumed) const {
  std::vector<Chunk> without_slots;
  without_slots.reserve(chunks.size());
  for (const Extent& extent : chunks) {
    without_slots.push_back({.input = extent});
  }
  return state_->run({input}, without_slots, consumed);
}

std::vector<ChunkResult> BatchDecoder::sizes(std::span<const std::byte> input,
                                             std::span<const Extent> chunks,
                                             std::span<u32> consumed) const {
  return sizes(state_->device.upload(input), chunks, consumed);
}

}  // namespace billow
