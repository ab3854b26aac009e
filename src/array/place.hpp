#pragma once

/// Moves boxes of elements from decoded chunks to their places in the output.

#include "array/grid.hpp"

namespace billow::array {

class Placer {
 public:
  Placer(Device device, const ArrayLayout& layout, const ChunkGrid& grid, Buffer<std::byte> output);

  /// Starts to move boxes from `decoded`, which must fit one binding.
  void place(const Buffer<std::byte>& decoded, std::vector<Box> boxes) const;
  /// Starts to set every element of these boxes to a little-endian one.
  void fill(std::span<const std::byte> element, std::vector<Box> boxes) const;

 private:
  struct Origin;

  /// The bytes of the output from a box's first element to the end of its last.
  u64 reach_of(const Box& box) const;
  void run(const Origin& origin, std::vector<Box> boxes) const;
  void dispatch(const Origin& origin, std::span<const Box> boxes, const Extent& window) const;

  Device device_;
  Buffer<std::byte> output_;
  const ChunkGrid& grid_;
  u32 element_bytes_;
  u32 swapped_bytes_;
};

Kernel place_kernel();

/// The most bytes that a kernel can reach from any start.
u64 most_bound_bytes(const Device& device);

}  // namespace billow::array
