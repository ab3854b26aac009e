#pragma once

/// Small helpers for a table of chunks on the host.

#include <algorithm>
#include <array>
#include <atomic>
#include <bit>
#include <numeric>
#include <ranges>

#include "billow/decompress.hpp"
#include "billow/threads.hpp"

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

/// One thread passes over this many chunks in the time that it takes to wake others. For many more,
/// it would take as long as the device does.
inline constexpr std::size_t chunks_for_a_thread = 1 << 15;

/// Whether `holds(number)` for each number below `count`.
template <class Predicate>
bool holds_for_all(std::size_t count, const Predicate& holds) {
  std::atomic<bool> for_all = true;
  parallel_for((count + chunks_for_a_thread - 1) / chunks_for_a_thread, [&](std::size_t part) {
    const std::size_t first = part * chunks_for_a_thread;
    if (!std::ranges::all_of(std::views::iota(first, std::min(first + chunks_for_a_thread, count)),
                             holds)) {
      for_all = false;
    }
  });
  return for_all;
}

/// The numbers of the chunks, in the order of one of their extents.
inline std::vector<u32> in_order_of(std::span<const Chunk> chunks, Extent Chunk::* part) {
  std::vector<u32> order(chunks.size());
  std::iota(order.begin(), order.end(), 0);
  const auto offset = [&](std::size_t number) { return (chunks[number].*part).offset; };
  if (!holds_for_all(chunks.size(), [&](std::size_t number) {
        return number == 0 || offset(number - 1) <= offset(number);
      })) {
    std::ranges::sort(order, {}, offset);
  }
  return order;
}

/// The numbers below `count`, in about the order of their `size_of`, from `largest` down. A kernel
/// whose longest jobs start first does not end with a few of them running alone.
template <class SizeOf>
std::vector<u32> longest_first(u64 count, u64 largest, const SizeOf& size_of) {
  constexpr u64 rank_bits = 5;
  const u64 shift = std::bit_width(largest >> rank_bits);
  const auto rank = [&](u32 number) { return (largest - size_of(number)) >> shift; };
  std::array<u32, 1 << rank_bits> places{};
  for (u32 number = 0; number < count; ++number) {
    places[rank(number)] += 1;
  }
  std::exclusive_scan(places.begin(), places.end(), places.begin(), 0U);
  std::vector<u32> order(count);
  for (u32 number = 0; number < count; ++number) {
    order[places[rank(number)]++] = number;
  }
  return order;
}

}  // namespace billow::codec
