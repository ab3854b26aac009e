#include "array/place.hpp"

#include <algorithm>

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

}  // namespace

/// What boxes are taken from.
struct Placer::Origin {
  codec::BoundBytes bytes;
  std::span<const u64> strides;
  u32 swapped_bytes;
};

Kernel place_kernel() {
  return kernel();
}

u64 most_bound_bytes(const Device& device) {
  // The margin below 4 GiB lets a kernel's loop step past the end without wrapping.
  constexpr u64 most = u64{15} << 28;
  return std::min(device.info().limits.binding_bytes - (2 * codec::BoundBytes::alignment), most);
}

Placer::Placer(Device device, const ArrayLayout& layout, const ChunkGrid& grid,
               Buffer<std::byte> output)
    : device_(std::move(device)),
      output_(std::move(output)),
      grid_(grid),
      element_bytes_(layout.element_bytes),
      swapped_bytes_(layout.swapped_bytes) {}

void Placer::place(const Buffer<std::byte>& decoded, std::vector<Box> boxes) const {
  run({codec::BoundBytes(decoded), grid_.from_strides(), swapped_bytes_}, std::move(boxes));
}

void Placer::fill(std::span<const std::byte> element, std::vector<Box> boxes) const {
  if (boxes.empty()) {
    return;
  }
  std::vector<std::byte> whole(element.begin(), element.end());
  whole.resize(element_bytes_);
  for (Box& box : boxes) {
    box.from = 0;
  }
  const std::vector<u64> no_strides(grid_.to_strides().size());
  run({codec::BoundBytes(device_.upload(whole)), no_strides, 0}, std::move(boxes));
}

u64 Placer::reach_of(const Box& box) const {
  u64 reach = element_bytes_;
  for (std::size_t axis = 0; axis < box.counts.size(); ++axis) {
    reach += (box.counts[axis] - 1) * grid_.to_strides()[axis];
  }
  return reach;
}

/// The output may be larger than a binding, so each dispatch takes the boxes in one window of it.
void Placer::run(const Origin& origin, std::vector<Box> boxes) const {
  const u64 most = most_bound_bytes(device_);
  // A box that alone reaches too far is halved along its slowest axis.
  for (std::size_t number = 0; number < boxes.size(); ++number) {
    while (reach_of(boxes[number]) > most) {
      Box rest = boxes[number];
      const auto slowest = std::ranges::find_if(rest.counts, [](u64 count) { return count > 1; });
      const std::size_t axis = slowest - rest.counts.begin();
      const u64 kept = rest.counts[axis] / 2;
      boxes[number].counts[axis] = kept;
      rest.counts[axis] -= kept;
      rest.from += kept * origin.strides[axis];
      rest.to += kept * grid_.to_strides()[axis];
      boxes.push_back(std::move(rest));
    }
  }
  std::ranges::sort(boxes, {}, &Box::to);
  for (std::span<const Box> rest = boxes; !rest.empty();) {
    Extent window{rest.front().to, 0};
    std::size_t count = 0;
    for (; count < rest.size(); ++count) {
      const u64 reach = rest[count].to + reach_of(rest[count]) - window.offset;
      if (reach > most) {
        break;
      }
      window.size = std::max(window.size, reach);
    }
    dispatch(origin, rest.first(count), window);
    rest = rest.subspan(count);
  }
}

void Placer::dispatch(const Origin& origin, std::span<const Box> boxes,
                      const Extent& window) const {
  const codec::BoundBytes to(output_.slice(window.offset, window.size));
  const std::size_t rank = origin.strides.size();
  std::vector<AxisStrides> strides;
  for (std::size_t axis = rank; axis-- > 0;) {
    strides.push_back(
        {static_cast<u32>(origin.strides[axis]), static_cast<u32>(grid_.to_strides()[axis])});
  }
  std::vector<PlacedBox> placed;
  std::vector<u32> counts;
  u64 all_elements = 0;
  for (const Box& box : boxes) {
    const u64 elements = bytes_of(box.counts, 1);
    placed.push_back({static_cast<u32>(origin.bytes.begin + box.from),
                      static_cast<u32>(to.begin + box.to - window.offset),
                      static_cast<u32>(elements)});
    counts.insert(counts.end(), box.counts.rbegin(), box.counts.rend());
    all_elements += elements;
  }
  const u64 parts = ((all_elements - 1) / (boxes.size() * lanes * elements_per_lane)) + 1;
  Commands commands = device_.commands();
  commands.run(kernel(), groups(boxes.size() * parts),
               {.parts_per_box = parts,
                .rank = rank,
                .element_bytes = element_bytes_,
                .swapped_bytes = origin.swapped_bytes,
                .boxes = placed,
                .strides = strides,
                .counts = counts,
                .from = origin.bytes.words,
                .to = to.words});
  commands.submit();
}

}  // namespace billow::array
