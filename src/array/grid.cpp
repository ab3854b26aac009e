#include "array/grid.hpp"

#include <algorithm>
#include <bit>
#include <numeric>
#include <ranges>

namespace billow::array {
namespace {

/// How many of the slice's indices, from `index` on, lie below `size`.
u64 indices_inside(const Slice& slice, u64 index, u64 size) {
  return ((slice.step < 0 ? index : size - 1 - index) / magnitude(slice.step)) + 1;
}

std::vector<AxisPart> parts_along(u64 chunk_size, const Slice& slice) {
  require(chunk_size > 0 && slice.step != 0, "a chunk's size or a slice's step is zero",
          "make it 1 or more");
  std::vector<AxisPart> parts;
  for (u64 done = 0; done < slice.count; done += parts.back().count) {
    const u64 index = slice.start + (done * slice.step);
    const u64 inside = indices_inside(slice, index % chunk_size, chunk_size);
    parts.push_back(
        {index / chunk_size, index % chunk_size, done, std::min(inside, slice.count - done)});
  }
  return parts;
}

std::vector<u32> c_order(std::size_t rank) {
  std::vector<u32> order(rank);
  std::iota(order.begin(), order.end(), 0);
  return order;
}

void check_elements(const ArrayLayout& layout) {
  require(std::has_single_bit(layout.element_bytes) && layout.element_bytes <= 16,
          "`element_bytes` is not a size that arrays have", "make it 1, 2, 4, 8 or 16");
  require(layout.swapped_bytes <= 1 || layout.swapped_bytes == layout.element_bytes ||
              (layout.swapped_bytes >= 4 && 2 * layout.swapped_bytes == layout.element_bytes),
          "`swapped_bytes` does not suit the element",
          "make it zero, the element's size, or half of a complex one's");
}

}  // namespace

void require(bool holds, const char* problem, const char* fix) {
  if (!holds) {
    throw Error(ErrorCode::invalid_argument, problem, fix);
  }
}

std::vector<u32> axis_order_of(const ArrayLayout& layout) {
  const std::vector<u32> usual = c_order(layout.shape.size());
  require(layout.axis_order.empty() || std::ranges::is_permutation(layout.axis_order, usual),
          "`axis_order` is not an order of the array's axes", "list each of them once");
  return layout.axis_order.empty() ? usual : layout.axis_order;
}

std::vector<u64> strides_of(std::span<const u64> shape, std::span<const u32> order,
                            u32 element_bytes) {
  std::vector<u64> strides(shape.size());
  u64 stride = element_bytes;
  for (const u32 axis : std::views::reverse(order)) {
    strides[axis] = stride;
    stride *= shape[axis];
  }
  return strides;
}

u64 magnitude(u64 stride) {
  return std::min(stride, 0 - stride);
}

Extent extent_of(u64 first, std::span<const u64> counts, std::span<const u64> strides,
                 u32 element_bytes) {
  Extent extent{first, element_bytes};
  for (std::size_t axis = 0; axis < counts.size(); ++axis) {
    const u64 bytes = (counts[axis] - 1) * magnitude(strides[axis]);
    extent.offset -= magnitude(strides[axis]) != strides[axis] ? bytes : 0;
    extent.size += bytes;
  }
  return extent;
}

u64 bytes_of(std::span<const u64> shape, u32 element_bytes) {
  u64 bytes = std::ranges::count(shape, 0) > 0 ? 0 : element_bytes;
  for (const u64 size : shape) {
    bytes = bytes == 0 ? 0 : detail::byte_count(size, bytes);
  }
  return bytes;
}

ChunkGrid::ChunkGrid(const ArrayLayout& layout, std::span<const u64> chunk_shape,
                     std::span<const Slice> selection)
    : chunk_bytes_(bytes_of(chunk_shape, layout.element_bytes)) {
  const std::size_t rank = layout.shape.size();
  check_elements(layout);
  require(chunk_shape.size() == rank && selection.size() == rank,
          "the array, its chunks and the selection differ in rank", "give each the same axes");
  std::vector<u64> counts;
  for (std::size_t axis = 0; axis < rank; ++axis) {
    const Slice& slice = selection[axis];
    require(
        slice.count == 0 || (slice.step != 0 && slice.start < layout.shape[axis] &&
                             slice.count <= indices_inside(slice, slice.start, layout.shape[axis])),
        "a slice leaves the array, or has no step", "correct its start, count or step");
    counts.push_back(slice.count);
  }
  selected_bytes_ = bytes_of(counts, layout.element_bytes);
  chunk_strides_ = strides_of(chunk_shape, axis_order_of(layout), layout.element_bytes);
  to_strides_ = strides_of(counts, c_order(rank), layout.element_bytes);
  for (std::size_t axis = 0; axis < rank; ++axis) {
    const Slice& slice = selection[axis];
    axes_.push_back(parts_along(chunk_shape[axis], selected_bytes_ == 0 ? Slice{} : slice));
    from_strides_.push_back(chunk_strides_[axis] * slice.step);
  }
}

ChunkGrid::ChunkGrid(const ArrayLayout& layout, std::span<const u64> chunk_shape,
                     const ArrayTarget& target)
    : ChunkGrid(layout, chunk_shape, target.selection) {
  require(selected_bytes_ <= target.output.size(), "the selection does not fit the output",
          "make the output larger");
  require(target.output.offset() % std::min(layout.element_bytes, 4U) == 0,
          "the output starts inside an element", "start it at a multiple of an element's size");
}

u64 ChunkGrid::size() const {
  u64 count = 1;
  for (const std::vector<AxisPart>& parts : axes_) {
    count *= parts.size();
  }
  return count;
}

std::vector<AxisPart> ChunkGrid::parts_of(u64 number) const {
  std::vector<AxisPart> parts(axes_.size());
  for (std::size_t axis = axes_.size(); axis-- > 0; number /= axes_[axis].size()) {
    parts[axis] = axes_[axis][number % axes_[axis].size()];
  }
  return parts;
}

Box ChunkGrid::box_of(u64 number, u64 offset) const {
  const std::vector<AxisPart> parts = parts_of(number);
  Box box{.from = offset, .counts = std::vector<u64>(parts.size())};
  for (std::size_t axis = 0; axis < parts.size(); ++axis) {
    box.from += parts[axis].first_in_chunk * chunk_strides_[axis];
    box.to += parts[axis].first_in_output * to_strides_[axis];
    box.counts[axis] = parts[axis].count;
  }
  return box;
}

}  // namespace billow::array

std::vector<std::vector<billow::u64>> billow::touched_chunks(std::span<const u64> chunk_shape,
                                                             std::span<const Slice> selection) {
  array::require(chunk_shape.size() == selection.size(),
                 "the chunks and the selection differ in rank", "give each the same axes");
  std::vector<std::vector<u64>> touched(selection.size());
  for (std::size_t axis = 0; axis < selection.size(); ++axis) {
    for (const array::AxisPart& part : array::parts_along(chunk_shape[axis], selection[axis])) {
      touched[axis].push_back(part.chunk);
    }
  }
  return touched;
}
