#pragma once

#include <bit>
#include <memory_resource>

#include "codec/lz/records.hpp"

namespace billow::codec {

/// A format and a dictionary, made ready on a device.
struct Codec {
  Codec(Device on, Format format, std::span<const std::byte> dictionary, bool verify);

  Device device;
  /// For a job that starts at the start of its input and has all of it.
  Setup setup;
  /// A slot for each table that a stream carries from slab to slab, and then the dictionary.
  Buffer<u32> context;
  /// For lists of jobs. Fresh pages from the system would take longer than the planning does.
  std::shared_ptr<std::pmr::memory_resource> host_memory =
      std::make_shared<std::pmr::synchronized_pool_resource>(std::pmr::pool_options{
          .max_blocks_per_chunk = 4, .largest_required_pool_block = 4 << 20});
};

/// A buffer with undefined contents, cut from one of a few sizes, so that the pool has few to keep.
template <class T = std::byte>
Buffer<T> temporary(const Device& device, u64 count) {
  return device.allocate<T>(std::bit_ceil(count), Contents::undefined).slice(0, count);
}

/// Records a copy between any offsets of two buffers.
void record_copy(Commands& commands, const Buffer<std::byte>& to, const Buffer<std::byte>& from);

/// A range of a buffer as a kernel can bind it: the words from an aligned start, and the byte in
/// them at which the range begins.
struct BoundBytes {
  explicit BoundBytes(const Buffer<std::byte>& range);

  static constexpr u64 alignment = 256;

  Buffer<u32> words;
  u32 begin;
};

}  // namespace billow::codec
