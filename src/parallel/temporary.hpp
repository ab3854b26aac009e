#pragma once

#include <bit>

#include "billow/device.hpp"

namespace billow::parallel {

/// A buffer with undefined contents, cut from one of a few sizes, so that the pool has few to keep.
template <class T = std::byte>
Buffer<T> temporary(const Device& device, u64 count) {
  const u64 rounded = std::bit_ceil(count);
  const bool may_round = rounded * sizeof(T) <= device.info().limits.buffer_bytes;
  return device.allocate<T>(may_round ? rounded : count, Contents::undefined).slice(0, count);
}

}  // namespace billow::parallel
