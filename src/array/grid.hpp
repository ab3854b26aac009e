#pragma once

/// Works out which elements of each chunk a selection takes, and where they go. It needs no device.

#include "billow/array.hpp"

namespace billow::array {

/// The selected indices of one axis that fall in one chunk.
struct AxisPart {
  u64 chunk = 0;
  u64 first_in_chunk = 0;
  u64 first_in_output = 0;
  u64 count = 0;
};

/// A rectangular set of elements to move. The offsets are in bytes, and are of its first element.
struct Box {
  u64 from = 0;
  u64 to = 0;
  std::vector<u64> counts;
};

/// The chunks that a selection touches, numbered in C order.
class ChunkGrid {
 public:
  /// Checks all three.
  ChunkGrid(const ArrayLayout& layout, std::span<const u64> chunk_shape,
            std::span<const Slice> selection);
  /// It also checks that the target's output suits.
  ChunkGrid(const ArrayLayout& layout, std::span<const u64> chunk_shape, const ArrayTarget& target);

  u64 size() const;
  u64 chunk_bytes() const { return chunk_bytes_; }
  /// A chunk's part of each axis.
  std::vector<AxisPart> parts_of(u64 number) const;
  /// What is selected of a chunk that has been decoded to the byte `offset` of some buffer.
  Box box_of(u64 number, u64 offset) const;

  /// The bytes from one selected element to the next along each axis. A negative step wraps.
  std::span<const u64> from_strides() const { return from_strides_; }
  std::span<const u64> to_strides() const { return to_strides_; }

 private:
  std::vector<std::vector<AxisPart>> axes_;
  std::vector<u64> chunk_strides_;
  std::vector<u64> from_strides_;
  std::vector<u64> to_strides_;
  u64 chunk_bytes_;
  u64 selected_bytes_ = 0;
};

/// The layout's axes from the slowest to the fastest.
std::vector<u32> axis_order_of(const ArrayLayout& layout);
/// The bytes from one element to the next along each axis, for an array of `shape` in that order.
std::vector<u64> strides_of(std::span<const u64> shape, std::span<const u32> order,
                            u32 element_bytes);
/// The size of a stride or step that wraps if it is negative.
u64 magnitude(u64 stride);
/// The bytes that elements with these strides touch. No count may be zero.
Extent extent_of(u64 first, std::span<const u64> counts, std::span<const u64> strides,
                 u32 element_bytes);
/// The size of an array, or an error if that overflows.
u64 bytes_of(std::span<const u64> shape, u32 element_bytes);

/// Throws `invalid_argument` unless the condition holds.
void require(bool holds, const char* problem, const char* fix);

}  // namespace billow::array
