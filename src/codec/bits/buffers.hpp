#pragma once

/// Device buffers of bytes that start and end anywhere.

#include "parallel/temporary.hpp"

namespace billow::codec {

using parallel::temporary;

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
