#include "codec/batch/direct.hpp"

#include "codec/batch/extents.hpp"
#include "codec/bits/buffers.hpp"
#include "codec/lz/direct.hpp"
#include "codec/wave/plan.hpp"

namespace billow::codec {
namespace {

constexpr u64 sampled_chunks = 1024;

/// A dispatch that has been submitted, and where its results will be.
struct Part {
  std::span<const Chunk> chunks;
  Staging results;
  Submission submission;
  std::vector<u32> order;  ///< Which of its chunks each result is for.
};

/// Only the middle chunk is looked at, since a pass over very many would keep the device waiting.
bool are_small(std::span<const Chunk> chunks) {
  return chunks[chunks.size() / 2].slot.size <= small_row_job_bytes;
}

Part submit(const Decoder& decoder, const BatchBuffers& buffers, std::span<const Chunk> chunks,
            const DirectShare& share) {
  const Device& device = decoder.device;
  Cover inputs;
  Cover slots;
  u64 largest_input = 0;
  for (const Chunk& chunk : chunks) {
    inputs.add(chunk.input);
    slots.add(chunk.slot);
    largest_input = std::max(largest_input, chunk.input.size);
  }
  const Extent input = inputs.extent();
  const Extent output = slots.extent();
  const Buffer<ChunkResult> results = temporary<ChunkResult>(device, chunks.size());
  const u64 result_bytes = chunks.size() * sizeof(ChunkResult);
  const Staging on_host =
      device.staging(std::bit_ceil(result_bytes), Direction::download).slice(0, result_bytes);
  // Small chunks are too short for their order to matter.
  std::vector<u32> order(chunks.size());
  if (are_small(chunks)) {
    std::iota(order.begin(), order.end(), 0);
  } else {
    order = longest_first(chunks.size(), largest_input,
                          [&](u32 which) { return chunks[which].input.size; });
  }
  Commands commands = device.commands();
  if (std::max(input.size, output.size) > WaveLimits(device.info()).output) {
    commands.write(results, std::vector<ChunkResult>(chunks.size(), {deferred}));
    commands.copy(on_host, results);
    return {chunks, on_host, commands.submit(), std::move(order)};
  }

  const BoundBytes from(slice_of(buffers.input, input));
  const BoundBytes to(slice_of(buffers.output_or_none(), output));
  const u64 table_bytes = chunks.size() * sizeof(DeviceChunk);
  const Staging staging =
      device.staging(std::bit_ceil(table_bytes), Direction::upload).slice(0, table_bytes);
  std::byte* next = staging.bytes().data();
  for (const u32 which : order) {
    const Chunk& chunk = chunks[which];
    // The kernel defers any chunk that has no input, so one that it is not to take has none.
    const DeviceChunk entry{static_cast<u32>(from.begin + (chunk.input.offset - input.offset)),
                            static_cast<u32>(share.takes(chunk) ? chunk.input.size : 0),
                            static_cast<u32>(to.begin + (chunk.slot.offset - output.offset)),
                            static_cast<u32>(chunk.slot.size)};
    std::memcpy(std::exchange(next, next + sizeof entry), &entry, sizeof entry);
  }
  const Buffer<DeviceChunk> table = temporary<DeviceChunk>(device, chunks.size());
  commands.copy(table, staging);
  commands.run(decoder.parser().direct(), threads(chunks.size() * row_lanes),
               {.variant = decoder.setup.variant,
                .chunks = table,
                .input = from.words,
                .output = to.words,
                .results = results});
  commands.copy(on_host, results);
  return {chunks, on_host, commands.submit(), std::move(order)};
}

/// Threads write the tables of a batch's parts, and take their results. The first parts are
/// smaller, so that the device starts soon. But each dispatch ends with a wait for its last chunks,
/// so a part of long chunks needs more of them.
std::vector<Part> cut_into_parts(std::span<const Chunk> chunks) {
  constexpr std::size_t least_count = 1 << 13;
  constexpr std::size_t most_count = 1 << 16;
  std::vector<Part> parts;
  for (std::size_t count = are_small(chunks) ? least_count : 2 * least_count; !chunks.empty();
       count = std::min(2 * count, most_count)) {
    parts.push_back({chunks.first(std::min(count, chunks.size()))});
    chunks = chunks.subspan(parts.back().chunks.size());
  }
  return parts;
}

}  // namespace

DirectShare direct_share(std::span<const Chunk> chunks, bool only_stored, const Crowd& crowd) {
  const u64 stride = (chunks.size() / sampled_chunks) | 1;
  // What a share comes to, in chunks and in bytes of output.
  const auto estimate = [&](const DirectShare& share) {
    std::pair<u64, u64> total;
    for (u64 number = 0; number < chunks.size(); number += stride) {
      if (share.takes(chunks[number])) {
        total = {total.first + stride, total.second + (stride * chunks[number].slot.size)};
      }
    }
    return total;
  };
  // Chunks too large for a subgroup are left out, or a few of them would look like enough work.
  const auto [count, bytes] = estimate({max_row_bytes, only_stored});
  if (count < crowd.jobs) {
    return {};
  }
  // A subgroup that also parses is slower, so unless chunks are small it takes more to fill a GPU.
  const u64 each = bytes / crowd.jobs;
  const DirectShare share{std::clamp<u64>(only_stored ? each : each / 2,
                                          std::min<u64>(each, small_row_job_bytes), max_row_bytes),
                          only_stored};
  return estimate(share).first > 0 ? share : DirectShare{};
}

std::vector<u32> decode_directly(const Decoder& decoder, const BatchBuffers& buffers,
                                 std::span<const Chunk> chunks, const DirectShare& share,
                                 std::vector<ChunkResult>& results) {
  std::vector<Part> parts = cut_into_parts(chunks);
  parallel_for(parts.size(), [&](std::size_t number) {
    parts[number] = submit(decoder, buffers, parts[number].chunks, share);
  });
  results.resize(chunks.size());
  std::atomic<bool> has_deferred = false;
  parallel_for(parts.size(), [&](std::size_t number) {
    Part& part = parts[number];
    part.submission.wait();
    const std::byte* next = part.results.bytes().data();
    for (const u32 which : part.order) {
      ChunkResult& result = results[(part.chunks.data() - chunks.data()) + which];
      std::memcpy(static_cast<void*>(&result), std::exchange(next, next + sizeof result),
                  sizeof result);
      if (result.status == deferred) {
        has_deferred.store(true, std::memory_order_relaxed);
      }
    }
  });
  std::vector<u32> left;
  for (u32 number = 0; has_deferred && number < chunks.size(); ++number) {
    if (results[number].status == deferred) {
      left.push_back(number);
    }
  }
  return left;
}

}  // namespace billow::codec
