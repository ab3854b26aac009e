#include <algorithm>
#include <future>

#include "io/read.hpp"

namespace billow {
namespace {

u64 total_size(std::span<const SourceRange> ranges) {
  u64 total = 0;
  for (const SourceRange& range : ranges) {
    total += range.size;
  }
  return total;
}

}  // namespace

void upload_groups(const Device& device, std::span<const Source> sources,
                   std::span<const std::vector<SourceRange>> groups, const GroupSink& sink) {
  // Every group takes memory of one size, so that the pool can reuse it.
  u64 room = 4;
  for (const std::vector<SourceRange>& group : groups) {
    room = std::max(room, (total_size(group) + 3) / 4 * 4);
  }
  const auto read = [&](std::size_t group) {
    const Staging staging = device.staging(room, Direction::upload);
    const u64 bytes = total_size(groups[group]);
    const Staging words = staging.slice(0, (bytes + 3) / 4 * 4);
    std::ranges::fill(words.bytes().subspan(bytes), std::byte{0});
    io::read_ranges(sources, groups[group], words.bytes());
    return words;
  };
  std::future<Staging> next;
  for (std::size_t group = 0; group < groups.size(); ++group) {
    Staging staging = group == 0 ? read(0) : next.get();
    if (group + 1 < groups.size()) {
      next = std::async(std::launch::async, read, group + 1);
    }
    const Buffer<std::byte> bytes = device.allocate<std::byte>(room, Contents::undefined);
    Commands commands = device.commands();
    commands.copy(bytes, staging);
    Submission upload = commands.submit();
    sink(group, bytes.slice(0, total_size(groups[group])));
    upload.wait();
  }
}

void upload_in_pieces(const Device& device, std::span<const Source> sources,
                      std::span<const SourceRange> ranges, u64 group_bytes, const GroupSink& sink) {
  if (group_bytes == 0 || group_bytes % 4 != 0) {
    throw Error(ErrorCode::invalid_argument, "`group_bytes` is " + std::to_string(group_bytes),
                "pass a positive multiple of 4");
  }
  std::vector<std::vector<SourceRange>> groups;
  u64 space = 0;
  for (SourceRange rest : ranges) {
    while (rest.size > 0) {
      if (space == 0) {
        groups.emplace_back();
        space = group_bytes;
      }
      const u64 bytes = std::min(rest.size, space);
      groups.back().push_back({rest.source, rest.offset, bytes});
      rest.offset += bytes;
      rest.size -= bytes;
      space -= bytes;
    }
  }
  upload_groups(device, sources, groups, sink);
}

void upload_whole_ranges(const Device& device, std::span<const Source> sources,
                         std::span<const SourceRange> ranges, u64 group_bytes,
                         const RangesSink& sink) {
  std::size_t first = 0;
  const auto hand_over = [&](std::size_t count, const Buffer<std::byte>& bytes) {
    sink(first, ranges.subspan(first, count), bytes);
    first += count;
  };
  while (first < ranges.size()) {
    std::vector<std::vector<SourceRange>> groups;
    u64 used = 0;
    for (const SourceRange& range : ranges.subspan(first)) {
      if (range.size > group_bytes) {
        break;
      }
      if (groups.empty() || used + range.size > group_bytes) {
        groups.emplace_back();
        used = 0;
      }
      groups.back().push_back(range);
      used += range.size;
    }
    upload_groups(device, sources, groups, [&](std::size_t group, const Buffer<std::byte>& bytes) {
      hand_over(groups[group].size(), bytes);
    });
    if (first < ranges.size()) {  // A large one goes in pieces, so that staging stays small.
      hand_over(1, upload_ranges(device, sources, ranges.subspan(first, 1)));
    }
  }
}

Buffer<std::byte> upload_ranges(const Device& device, std::span<const Source> sources,
                                std::span<const SourceRange> ranges) {
  constexpr u64 piece_bytes = 32 << 20;
  const Buffer<std::byte> all = device.allocate<std::byte>(total_size(ranges), Contents::undefined);
  upload_in_pieces(device, sources, ranges, piece_bytes,
                   [&](std::size_t piece, const Buffer<std::byte>& bytes) {
                     Commands commands = device.commands();
                     commands.copy(all.slice(piece * piece_bytes, bytes.size()), bytes);
                     commands.submit();
                   });
  return all;
}

}  // namespace billow
