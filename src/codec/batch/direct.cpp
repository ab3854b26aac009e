#include "codec/batch/direct.hpp"

#include "codec/batch/extents.hpp"
#include "codec/bits/buffers.hpp"
#include "codec/lz/direct.hpp"
#include "codec/wave/plan.hpp"

namespace billow::codec {
namespace {

/// The chunks of one dispatch. The device decodes them while the host writes the next one's table.
constexpr std::size_t chunks_at_once = 1 << 16;

/// Submits one dispatch, and returns the buffer that will hold its results.
Buffer<ChunkResult> submit(const Decoder& decoder, const BatchBuffers& buffers,
                           std::span<const Chunk> chunks, u64 largest_slot) {
  const Device& device = decoder.device;
  Cover inputs;
  Cover slots;
  for (const Chunk& chunk : chunks) {
    inputs.add(chunk.input);
    slots.add(chunk.slot);
  }
  const Extent input = inputs.extent();
  const Extent output = slots.extent();
  Buffer<ChunkResult> results = temporary<ChunkResult>(device, chunks.size());
  if (std::max(input.size, output.size) > WaveLimits(device.info()).output) {
    device.write(results, std::vector<ChunkResult>(chunks.size(), {deferred}));
    return results;
  }

  const BoundBytes from(slice_of(buffers.input, input));
  const BoundBytes to(slice_of(buffers.output_or_none(), output));
  const u64 table_bytes = chunks.size() * sizeof(DeviceChunk);
  const Staging staging =
      device.staging(std::bit_ceil(table_bytes), Direction::upload).slice(0, table_bytes);
  std::byte* next = staging.bytes().data();
  for (const Chunk& chunk : chunks) {
    // The kernel defers any chunk that has no input, so one that is too large is listed with none.
    const bool is_taken = chunk.slot.size <= largest_slot && chunk.input.size <= max_row_bytes;
    const DeviceChunk entry{static_cast<u32>(from.begin + (chunk.input.offset - input.offset)),
                            static_cast<u32>(is_taken ? chunk.input.size : 0),
                            static_cast<u32>(to.begin + (chunk.slot.offset - output.offset)),
                            static_cast<u32>(chunk.slot.size)};
    std::memcpy(std::exchange(next, next + sizeof entry), &entry, sizeof entry);
  }
  const Buffer<DeviceChunk> table = temporary<DeviceChunk>(device, chunks.size());
  Commands commands = device.commands();
  commands.copy(table, staging);
  commands.run(decoder.parser().direct(), threads(chunks.size() * row_lanes),
               {.variant = decoder.setup.variant,
                .chunks = table,
                .input = from.words,
                .output = to.words,
                .results = results});
  commands.submit();
  return results;
}

}  // namespace

u64 largest_direct_slot(std::span<const Chunk> chunks, const RowChoice& choice) {
  if (chunks.size() < choice.least_jobs) {
    return 0;
  }
  // Chunks too large for a subgroup are left out, or a few of them would look like enough work.
  u64 total = 0;
  for (const Chunk& chunk : chunks) {
    total += chunk.slot.size <= max_row_bytes ? chunk.slot.size : 0;
  }
  // A subgroup that also parses is slower, so unless chunks are small it takes more to fill a GPU.
  const u64 share = total / choice.least_jobs;
  const u64 largest =
      std::clamp<u64>(share / 3, std::min<u64>(share, small_row_job_bytes), max_row_bytes);
  const bool takes_any =
      std::ranges::any_of(chunks, [&](const Chunk& chunk) { return chunk.slot.size <= largest; });
  return takes_any ? largest : 0;
}

std::vector<ChunkResult> decode_directly(const Decoder& decoder, const BatchBuffers& buffers,
                                         std::span<const Chunk> chunks, u64 largest_slot) {
  std::vector<Buffer<ChunkResult>> parts;
  for (std::size_t first = 0; first < chunks.size(); first += chunks_at_once) {
    const std::size_t count = std::min(chunks_at_once, chunks.size() - first);
    parts.push_back(submit(decoder, buffers, chunks.subspan(first, count), largest_slot));
  }
  std::vector<ChunkResult> results(chunks.size());
  Commands commands = decoder.device.commands();
  for (std::size_t part = 0; part < parts.size(); ++part) {
    commands.read(std::span(results).subspan(part * chunks_at_once), parts[part]);
  }
  commands.submit().wait();
  return results;
}

}  // namespace billow::codec
