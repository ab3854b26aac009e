#include "array/place.hpp"

#include <algorithm>
#include <ranges>

#include "billow/billow.hpp"
#include "codec/bits/buffers.hpp"

namespace billow::array {
namespace {

constexpr u32 lanes = 256;
constexpr u64 elements_per_lane = 16;

BILLOW_STRUCT(PlacedBox, (u32, from), (u32, to), (u32, elements));
/// The bytes from one element to the next along an axis. They wrap, and so may be negative.
BILLOW_STRUCT(AxisStrides, (u32, from), (u32, to));

/// `strides` has each axis, the fastest first, and `counts` has the same for each box in turn.
BILLOW_ARGUMENTS(PlaceArguments, (Val<u32>, parts_per_box), (Val<u32>, rank),
                 (Val<u32>, element_bytes), (Val<u32>, swapped_bytes), (In<PlacedBox>, boxes),
                 (In<AxisStrides>, strides), (In<u32>, counts), (In<u32>, from), (InOut<u32>, to));

Val<u32> reversed_bytes(const Val<u32>& word) {
  return (word << 24) | ((word & 0xFF00) << 8) | ((word >> 8) & 0xFF00) | (word >> 24);
}

void move_element(const Parameters<PlaceArguments>& p, const Val<u32>& from, const Val<u32>& to) {
  const Bytes source(p.from);
  const Bytes target(p.to);
  const Val<bool> swaps = p.swapped_bytes > 1;
  const auto move_words = [&] {
    // In a big-endian number of several words, the words are reversed too.
    const Val<u32> flip = select(swaps, p.swapped_bytes - 4, 0);
    for_(0, p.element_bytes, 4, [&](const Val<u32>& at) {
      const Val<u32> word = source.load32(from + (at ^ flip));
      p.to[(to + at) >> 2] = select(swaps, reversed_bytes(word), word);
    });
  };
  const auto move_two_bytes = [&] {
    const Val<u32> half = source.load16(from);
    target.store16(to, select(swaps, reversed_bytes(half) >> 16, half));
  };
  if_(p.element_bytes >= 4, move_words).else_if(p.element_bytes == 2, move_two_bytes).else_([&] {
    target.store8(to, source.load8(from));
  });
}

/// Neighbouring lanes take elements that are neighbours in the output.
void place_elements(const Parameters<PlaceArguments>& p) {
  const Val<u32> number = group_index() / p.parts_per_box;
  const Val<PlacedBox> box = p.boxes[number];
  const Val<u32> first = group_index() % p.parts_per_box * lanes + local_index();
  for_(first, box.elements, p.parts_per_box * lanes, [&](const Val<u32>& element) {
    Var<u32> from = box.from;
    Var<u32> to = box.to;
    Var<u32> rest = element;
    for_(0, p.rank, [&](const Val<u32>& axis) {
      const Val<u32> count = p.counts[number * p.rank + axis];
      const Val<AxisStrides> strides = p.strides[axis];
      const Val<u32> outer = rest / count;
      const Val<u32> index = rest - outer * count;
      from += index * strides.from;
      to += index * strides.to;
      rest = outer;
    });
    move_element(p, from, to);
  });
}

const TypedKernel<PlaceArguments>& kernel() {
  static const TypedKernel<PlaceArguments> made("place_elements", {.workgroup_size = lanes},
                                                place_elements);
  return made;
}

/// The bytes of each buffer that some boxes touch.
struct Reach {
  Extent from;
  Extent to;

  u64 longer() const { return std::max(from.size, to.size); }
};

Extent joined(const Extent& one, const Extent& other) {
  const u64 begin = std::min(one.offset, other.offset);
  return {begin, std::max(one.offset + one.size, other.offset + other.size) - begin};
}

/// Either buffer may be larger than a binding, so each dispatch takes the boxes in a window of
/// both.
struct Mover {
  void move(std::vector<Box> boxes) const {
    const u64 most = most_bound_bytes(device);
    for (std::size_t number = 0; number < boxes.size(); ++number) {
      while (reach_of(boxes[number]).longer() > most) {
        boxes.push_back(halve(boxes[number]));
      }
    }
    const bool reads_more = from.bytes.size() > std::max(to.bytes.size(), most);
    std::ranges::sort(boxes, {}, reads_more ? &Box::from : &Box::to);
    for (std::span<const Box> rest = boxes; !rest.empty();) {
      Reach window = reach_of(rest.front());
      std::size_t count = 1;
      for (; count < rest.size(); ++count) {
        const Reach more = reach_of(rest[count]);
        const Reach wider{joined(window.from, more.from), joined(window.to, more.to)};
        if (wider.longer() > most) {
          break;
        }
        window = wider;
      }
      dispatch(rest.first(count), window);
      rest = rest.subspan(count);
    }
  }

  Reach reach_of(const Box& box) const {
    return {extent_of(box.from, box.counts, from.strides, element_bytes),
            extent_of(box.to, box.counts, to.strides, element_bytes)};
  }

  /// Cuts the axis that reaches furthest, and returns the second half.
  Box halve(Box& box) const {
    const auto reach_along = [&](std::size_t axis) {
      return (box.counts[axis] - 1) *
             std::max(magnitude(from.strides[axis]), magnitude(to.strides[axis]));
    };
    const std::size_t axis =
        std::ranges::max(std::views::iota(std::size_t{0}, box.counts.size()), {}, reach_along);
    Box rest = box;
    box.counts[axis] /= 2;
    rest.counts[axis] -= box.counts[axis];
    rest.from += box.counts[axis] * from.strides[axis];
    rest.to += box.counts[axis] * to.strides[axis];
    return rest;
  }

  void dispatch(std::span<const Box> boxes, const Reach& window) const {
    const codec::BoundBytes source(from.bytes.slice(window.from.offset, window.from.size));
    const codec::BoundBytes target(to.bytes.slice(window.to.offset, window.to.size));
    const std::size_t rank = to.strides.size();
    std::vector<AxisStrides> strides;
    for (std::size_t axis = rank; axis-- > 0;) {
      strides.push_back({static_cast<u32>(from.strides[axis]), static_cast<u32>(to.strides[axis])});
    }
    std::vector<PlacedBox> placed;
    std::vector<u32> counts;
    u64 all_elements = 0;
    for (const Box& box : boxes) {
      const u64 elements = bytes_of(box.counts, 1);
      placed.push_back({static_cast<u32>(source.begin + box.from - window.from.offset),
                        static_cast<u32>(target.begin + box.to - window.to.offset),
                        static_cast<u32>(elements)});
      counts.insert(counts.end(), box.counts.rbegin(), box.counts.rend());
      all_elements += elements;
    }
    const u64 parts = ((all_elements - 1) / (boxes.size() * lanes * elements_per_lane)) + 1;
    Commands commands = device.commands();
    commands.run(kernel(), groups(boxes.size() * parts),
                 {.parts_per_box = parts,
                  .rank = rank,
                  .element_bytes = element_bytes,
                  .swapped_bytes = swapped_bytes,
                  .boxes = placed,
                  .strides = strides,
                  .counts = counts,
                  .from = source.words,
                  .to = target.words});
    commands.submit();
  }

  const Device& device;
  const Strided& from;
  const Strided& to;
  u32 element_bytes;
  u32 swapped_bytes;
};

}  // namespace

Kernel place_kernel() {
  return kernel();
}

u64 most_bound_bytes(const Device& device) {
  // The margin below 4 GiB lets a kernel's loop step past the end without wrapping.
  constexpr u64 most = u64{15} << 28;
  return std::min(device.info().limits.binding_bytes - (2 * codec::BoundBytes::alignment), most);
}

void move_boxes(const Device& device, const ArrayLayout& layout, const Strided& from,
                const Strided& to, std::vector<Box> boxes) {
  Mover{device, from, to, layout.element_bytes, layout.swapped_bytes}.move(std::move(boxes));
}

void fill_boxes(const Device& device, std::span<const std::byte> element, const Strided& to,
                std::vector<Box> boxes) {
  if (boxes.empty()) {
    return;
  }
  for (Box& box : boxes) {
    box.from = 0;
  }
  const std::vector<u64> no_strides(to.strides.size());
  const Strided from{device.upload(element), no_strides};
  Mover{device, from, to, static_cast<u32>(element.size()), 0}.move(std::move(boxes));
}

Placer::Placer(Device device, ArrayLayout layout, const ChunkGrid& grid, Buffer<std::byte> output)
    : device_(std::move(device)),
      layout_(std::move(layout)),
      grid_(grid),
      output_{std::move(output), grid.to_strides()} {}

void Placer::place(const Buffer<std::byte>& decoded, std::vector<Box> boxes) const {
  move_boxes(device_, layout_, {decoded, grid_.from_strides()}, output_, std::move(boxes));
}

void Placer::fill(std::span<const std::byte> element, std::vector<Box> boxes) const {
  std::vector<std::byte> whole(element.begin(), element.end());
  whole.resize(layout_.element_bytes);
  fill_boxes(device_, whole, output_, std::move(boxes));
}

}  // namespace billow::array
