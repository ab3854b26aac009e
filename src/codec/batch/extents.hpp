#pragma once

/// Small helpers for a table of chunks on the host.

#include <algorithm>
#include <numeric>

#include "billow/decompress.hpp"

namespace billow::codec {

inline u64 end_of(const Extent& extent) {
  return extent.offset + extent.size;
}

inline Buffer<std::byte> slice_of(const Buffer<std::byte>& buffer, const Extent& extent) {
  return buffer.slice(extent.offset, extent.size);
}

/// The smallest extent that holds some others.
class Cover {
 public:
  void add(const Extent& extent) {
    begin_ = std::min(begin_, extent.offset);
    end_ = std::max(end_, end_of(extent));
  }
  /// Something must have been added.
  Extent extent() const { return {begin_, end_ - begin_}; }

 private:
  u64 begin_ = ~u64{0};
  u64 end_ = 0;
};

/// The numbers of the chunks, in the order of one of their extents.
inline std::vector<u32> in_order_of(std::span<const Chunk> chunks, Extent Chunk::* part) {
  std::vector<u32> order(chunks.size());
  std::iota(order.begin(), order.end(), 0);
  const auto offset = [&](u32 number) { return (chunks[number].*part).offset; };
  if (!std::ranges::is_sorted(order, {}, offset)) {
    std::ranges::sort(order, {}, offset);
  }
  return order;
}

}  // namespace billow::codec
