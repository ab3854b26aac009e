#pragma once

/// Device buffers of bytes that start and end anywhere.

#include <bit>

#include "billow/device.hpp"

namespace billow::codec {

/// A buffer with undefined contents, cut from one of a few sizes, so that the pool has few to keep.
template <class T = std::byte>
Buffer<T> temporary(const Device& device, u64 count) {
  const u64 rounded = std::bit_ceil(count);
  const bool may_round = rounded * sizeof(T) <= device.info().limits.buffer_bytes;
  return device.allocate<T>(may_round ? rounded : count, Contents::undefined).slice(0, count);
}

/// A range of a buffer as a kernel binds it: the words from an aligned start, and the byte in them
/// at which the range begins.
struct BoundBytes {
  explicit BoundBytes(const Buffer<std::byte>& range);

  static constexpr u64 alignment = 256;

  Buffer<u32> words;
  u32 begin;
};

/// Records a copy between any offsets of two buffers.
void record_copy(Commands& commands, const Buffer<std::byte>& to, const Buffer<std::byte>& from);

/// The kernel that does it.
Kernel copy_kernel();

}  // namespace billow::codec
