#pragma once

/// Moves boxes of elements between chunks and their places in an array.

#include "array/grid.hpp"

namespace billow::array {

/// A buffer of any size, and the bytes from one element of a box to the next along each axis.
struct Strided {
  Buffer<std::byte> bytes;
  std::span<const u64> strides;  ///< A negative one wraps.
};

/// Starts to move the boxes, and to swap their elements' bytes if the layout says so.
void move_boxes(const Device& device, const ArrayLayout& layout, const Strided& from,
                const Strided& to, std::vector<Box> boxes);
/// Starts to set every element of the boxes to this one, whose bytes are not swapped.
void fill_boxes(const Device& device, std::span<const std::byte> element, const Strided& to,
                std::vector<Box> boxes);

/// Those two, for a selection that is being read.
class Placer {
 public:
  Placer(Device device, ArrayLayout layout, const ChunkGrid& grid, Buffer<std::byte> output);

  void place(const Buffer<std::byte>& decoded, std::vector<Box> boxes) const;
  /// An empty `element` is zero.
  void fill(std::span<const std::byte> element, std::vector<Box> boxes) const;

 private:
  Device device_;
  ArrayLayout layout_;
  const ChunkGrid& grid_;
  Strided output_;
};

Kernel place_kernel();

/// The most bytes that a kernel can reach from any start.
u64 most_bound_bytes(const Device& device);

}  // namespace billow::array
