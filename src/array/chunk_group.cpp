#include "array/chunk_group.hpp"

#include <fmt/format.h>

#include "array/place.hpp"
#include "codec/bits/buffers.hpp"

namespace billow::array {

using codec::FilterJob;

u64 slot_for(u64 room) {
  return (room + 15) / 16 * 16;
}

void check_codec(const Codec& codec) {
  constexpr u32 most = 1 << 20;
  require(codec.element_bytes > 0 && codec.element_bytes <= most &&
              codec.block_elements % bit_group == 0 &&
              u64{codec.block_elements} * codec.element_bytes <= ~u32{0},
          "a shuffle has an element or a block of an impossible size",
          "give it elements of up to 1 MiB, and blocks of a multiple of 8 of them");
}

void require_fill_of(const ArrayLayout& layout, const Chunking& chunking) {
  require(chunking.fill.empty() || chunking.fill.size() == layout.element_bytes,
          "the fill value is not one element", "give it `element_bytes` bytes, or none");
}

void require_bindable(const Device& device, u64 bytes) {
  if (bytes > most_bound_bytes(device)) {
    throw Error(ErrorCode::limit_exceeded,
                fmt::format("a chunk has {} bytes, and {} takes at most {}", bytes,
                            device.info().name, most_bound_bytes(device)),
                "store the array in smaller chunks");
  }
}

std::vector<StoredChunk> with_sizes(const ChunkGrid& grid, std::span<const Source> sources,
                                    std::span<const StoredChunk> chunks) {
  std::vector<StoredChunk> sized(chunks.begin(), chunks.end());
  const u64 touched = grid.size();
  const std::vector<std::optional<u64>> sizes = source_sizes(sources);
  for (StoredChunk& chunk : sized) {
    require(chunk.number < touched, "a chunk is not one that the selection touches",
            "number the chunks by `touched_chunks`");
    SourceRange& range = chunk.range;
    if (range.source == StoredChunk::absent) {
      continue;
    }
    require(range.source < sizes.size(), "a chunk's source is not in the list",
            "correct its number");
    const std::optional<u64> size = sizes[range.source];
    if (range.size == StoredChunk::whole_source) {
      range = {size ? range.source : StoredChunk::absent, 0, size.value_or(0)};
    } else if (!size || range.offset > *size || range.size > *size - range.offset) {
      throw ChunkError(chunk.number, ChunkStatus::truncated);
    }
  }
  return sized;
}

ChunkGroup group_of(std::span<const StoredChunk> chunks, const Buffer<std::byte>& bytes) {
  ChunkGroup group{.bytes = bytes};
  u64 offset = 0;
  for (const StoredChunk& chunk : chunks) {
    group.extents.push_back({offset, chunk.range.size});
    group.numbers.push_back(chunk.number);
    offset += chunk.range.size;
  }
  return group;
}

void run_filter(const Device& device, std::vector<FilterJob> jobs, const Buffer<std::byte>& from,
                const Buffer<std::byte>& to) {
  if (jobs.empty()) {
    return;
  }
  const codec::BoundBytes source(from);
  const codec::BoundBytes target(to);
  u64 bytes = 0;
  for (FilterJob& job : jobs) {
    job.from += source.begin;
    job.to += target.begin;
    bytes += job.bytes;
  }
  constexpr u64 part_bytes = 16 << 10;
  const u64 parts = (bytes / jobs.size() / part_bytes) + 1;
  Commands commands = device.commands();
  commands.run(codec::unshuffle(), groups(jobs.size() * parts),
               {.parts_per_job = parts, .jobs = jobs, .from = source.words, .to = target.words});
  commands.submit();
}

FilterJob job_for(u64 from, u64 to, u64 bytes, const codec::Shuffle& shuffle) {
  return {static_cast<u32>(from), static_cast<u32>(to), static_cast<u32>(bytes), shuffle};
}

}  // namespace billow::array
