#pragma once

/// Files as input. Many threads read ranges of them straight into staging memory.

#include <functional>
#include <optional>
#include <span>
#include <string>
#include <variant>
#include <vector>

#include "billow/device.hpp"

namespace billow {

/// Where bytes are stored: the path of a regular file, or host memory.
using Source = std::variant<std::string, std::span<const std::byte>>;

/// Some bytes of one source in a list.
struct SourceRange {
  u64 source = 0;
  u64 offset = 0;
  u64 size = 0;
};

/// The size of each source, or nothing for a file that does not exist.
std::vector<std::optional<u64>> source_sizes(std::span<const Source> sources);

/// Gets the number of a group, and a buffer with its ranges one after another.
using GroupSink = std::function<void(std::size_t group, const Buffer<std::byte>& bytes)>;

/// Uploads each group of ranges and gives it to `sink`, on this thread, while the next is being
/// read and uploaded. That takes device and staging memory for two groups. Ranges that are
/// neighbours are read as one.
void upload_groups(const Device& device, std::span<const Source> sources,
                   std::span<const std::vector<SourceRange>> groups, const GroupSink& sink);

/// The same for ranges of any size, which it cuts into groups of `group_bytes`, a multiple of 4.
void upload_in_pieces(const Device& device, std::span<const Source> sources,
                      std::span<const SourceRange> ranges, u64 group_bytes, const GroupSink& sink);

/// Gets the number of a group's first range, the group's ranges, and a buffer with those.
using RangesSink = std::function<void(std::size_t first, std::span<const SourceRange> ranges,
                                      const Buffer<std::byte>& bytes)>;

/// The same for ranges that must stay whole. One that is larger than `group_bytes` is a group
/// alone.
void upload_whole_ranges(const Device& device, std::span<const Source> sources,
                         std::span<const SourceRange> ranges, u64 group_bytes,
                         const RangesSink& sink);

/// A new buffer with the ranges one after another.
Buffer<std::byte> upload_ranges(const Device& device, std::span<const Source> sources,
                                std::span<const SourceRange> ranges);

}  // namespace billow
