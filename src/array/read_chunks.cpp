/// Reads a chunked array in groups of chunks: while one is decoded and placed, the next is read.

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <tuple>

#include "array/chunk_decoder.hpp"
#include "array/place.hpp"

namespace billow {
namespace {

using namespace array;

std::string_view problem_of(ChunkStatus status) {
  switch (status) {
    case ChunkStatus::truncated:
      return "is truncated";
    case ChunkStatus::bad_checksum:
      return "has a checksum that does not match";
    case ChunkStatus::needs_dictionary:
      return "needs a dictionary";
    case ChunkStatus::over_limit:
      return "passes a limit of the decoder";
    case ChunkStatus::unsupported:
      return "is of a later version of its format";
    default:
      return "is corrupt";
  }
}

std::vector<Codec> applied_codecs(std::span<const Codec> codecs, u64 skipped) {
  std::vector<Codec> applied;
  for (const Codec& codec : codecs) {
    if ((skipped & 1) == 0) {
      applied.push_back(codec);
    }
    skipped >>= 1;
  }
  return applied;
}

/// Reads chunks that have the same codecs. One chunk alone is a group, whatever the budget.
void read_alike(const Device& device, const ChunkGrid& grid, const ChunkDecoder& decoder,
                const Placer& placer, std::span<const Source> sources,
                std::span<const StoredChunk> chunks, u64 memory) {
  const u64 group_bytes = std::min(memory / buffer_share, most_bound_bytes(device));
  // Two groups are held as they were stored, so those get less.
  const u64 most_stored = group_bytes / 4 * 3;
  const u64 slot = std::max(decoder.slot_bytes(), least_chunk_bytes);
  std::vector<std::vector<SourceRange>> groups;
  u64 stored = 0;
  for (const StoredChunk& chunk : chunks) {
    require_bindable(device, std::max(chunk.range.size, slot));
    stored += chunk.range.size;
    if (groups.empty() || (groups.back().size() + 1) * slot > group_bytes || stored > most_stored) {
      groups.emplace_back();
      stored = chunk.range.size;
    }
    groups.back().push_back(chunk.range);
  }

  upload_groups(device, sources, groups, [&](std::size_t number, const Buffer<std::byte>& bytes) {
    ChunkGroup group = group_of(chunks.first(groups[number].size()), bytes);
    chunks = chunks.subspan(groups[number].size());
    decoder.decode(group);
    std::vector<Box> boxes;
    boxes.reserve(group.extents.size());
    for (std::size_t index = 0; index < group.extents.size(); ++index) {
      boxes.push_back(grid.box_of(group.numbers[index], group.extents[index].offset));
    }
    placer.place(group.bytes, std::move(boxes));
  });
}

void fill_absent(const ChunkGrid& grid, const Placer& placer, std::span<const std::byte> element,
                 std::span<const StoredChunk> chunks) {
  constexpr std::size_t most_boxes = 1 << 16;
  for (std::size_t first = 0; first < chunks.size(); first += most_boxes) {
    std::vector<Box> boxes;
    for (std::size_t at = first; at < std::min(first + most_boxes, chunks.size()); ++at) {
      boxes.push_back(grid.box_of(chunks[at].number, 0));
    }
    placer.fill(element, std::move(boxes));
  }
}

}  // namespace

ChunkError::ChunkError(u64 number, ChunkStatus status)
    : DataError(status, fmt::format("chunk {} {}", number, problem_of(status)),
                "get an intact copy of it"),
      number_(number) {}

void read_chunks(const Device& device, const ArrayLayout& layout, const Chunking& chunking,
                 std::span<const Source> sources, std::span<const StoredChunk> chunks,
                 const ArrayTarget& target) {
  const ChunkGrid grid(layout, chunking.shape, target);
  require_fill_of(layout, chunking);
  std::vector<StoredChunk> sized = with_sizes(grid, sources, chunks);
  // In the order of storage, neighbours are read as one.
  std::ranges::sort(sized, {}, [](const StoredChunk& chunk) {
    return std::tuple(chunk.range.source, chunk.range.offset);
  });
  std::vector<StoredChunk> absent;
  std::map<u64, std::vector<StoredChunk>> by_skipped_codecs;
  for (const StoredChunk& chunk : sized) {
    const bool is_absent = chunk.range.source == StoredChunk::absent;
    (is_absent ? absent : by_skipped_codecs[chunk.skipped_codecs]).push_back(chunk);
  }

  const Placer placer(device, layout, grid, target.output);
  fill_absent(grid, placer, chunking.fill, absent);
  for (const auto& [skipped, alike] : by_skipped_codecs) {
    require_bindable(device, grid.chunk_bytes());
    const ChunkDecoder decoder(device, applied_codecs(chunking.codecs, skipped), grid.chunk_bytes(),
                               target.verify, target.memory / 2);
    read_alike(device, grid, decoder, placer, sources, alike, target.memory);
  }
  device.commands().submit().wait();
}

}  // namespace billow
