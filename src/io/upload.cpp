#include <algorithm>
#include <future>

#include "billow/threads.hpp"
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

/// The same bytes, in parts of `part_bytes`.
std::vector<std::vector<SourceRange>> cut(std::span<const SourceRange> ranges, u64 part_bytes) {
  std::vector<std::vector<SourceRange>> parts;
  u64 space = 0;
  for (SourceRange rest : ranges) {
    while (rest.size > 0) {
      if (space == 0) {
        parts.emplace_back();
        space = part_bytes;
      }
      const u64 bytes = std::min(rest.size, space);
      parts.back().push_back({rest.source, rest.offset, bytes});
      rest.offset += bytes;
      rest.size -= bytes;
      space -= bytes;
    }
  }
  return parts;
}

/// Each piece starts on its way once it has been read, so the bus works while the next ones are.
void read_into(const Device& device, std::span<const Source> sources,
               std::span<const SourceRange> ranges, const Buffer<std::byte>& to) {
  constexpr u64 piece_bytes = 4 << 20;  // With 1 MiB, arrays are read a fifth more slowly.
  const std::vector<std::vector<SourceRange>> pieces = cut(ranges, piece_bytes);
  parallel_for(pieces.size(), [&](std::size_t piece) {
    const u64 bytes = total_size(pieces[piece]);
    const Staging words = device.staging(std::min(piece_bytes, to.size()), Direction::upload)
                              .slice(0, (bytes + 3) / 4 * 4);
    std::ranges::fill(words.bytes().subspan(bytes), std::byte{0});
    io::read_ranges(sources, pieces[piece], words.bytes());
    Commands commands = device.commands();
    commands.copy(to.slice(piece * piece_bytes, words.size()), words);
    commands.submit();
  });
}

}  // namespace

void upload_groups(const Device& device, std::span<const Source> sources,
                   std::span<const std::vector<SourceRange>> groups, const GroupSink& sink) {
  // Every group takes memory of one size, so that the pool can reuse it. It has no end to clear.
  u64 room = 16;
  for (const std::vector<SourceRange>& group : groups) {
    room = std::max(room, (total_size(group) + 15) / 16 * 16);
  }
  const auto read = [&](std::size_t group) {
    const Buffer<std::byte> bytes = device.allocate<std::byte>(room, Contents::undefined);
    read_into(device, sources, groups[group], bytes);
    return std::pair(bytes.slice(0, total_size(groups[group])), device.commands().submit());
  };
  std::future<std::pair<Buffer<std::byte>, Submission>> next;
  for (std::size_t group = 0; group < groups.size(); ++group) {
    auto [bytes, upload] = group == 0 ? read(0) : next.get();
    if (group + 1 < groups.size()) {
      next = std::async(std::launch::async, read, group + 1);
    }
    sink(group, bytes);
    upload.wait();
  }
}

void upload_in_pieces(const Device& device, std::span<const Source> sources,
                      std::span<const SourceRange> ranges, u64 group_bytes, const GroupSink& sink) {
  if (group_bytes == 0 || group_bytes % 4 != 0) {
    throw Error(ErrorCode::invalid_argument, "`group_bytes` is " + std::to_string(group_bytes),
                "pass a positive multiple of 4");
  }
  upload_groups(device, sources, cut(ranges, group_bytes), sink);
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
