#include "parquet/arrays.hpp"

#include <numeric>

#include "parallel/sizes.hpp"

namespace billow::parquet {
namespace {

using parallel::parts_of;

constexpr u64 padding = 64;
constexpr u64 binding_alignment = 256;

/// The elements from one aligned start to the next. A wide one is content with whole words.
u64 aligned_elements(u32 width) {
  const u64 alignment = width > 32 ? sizeof(u32) : binding_alignment;
  return width == 0 ? 8 * alignment : alignment / std::gcd<u64>(alignment, width);
}

BILLOW_ARGUMENTS(SetArguments, (Out<u32>, words));

const TypedKernel<SetArguments>& set_bits() {
  static const TypedKernel<SetArguments> kernel(
      "parquet_set_bits", [](const Parameters<SetArguments>& p) { p.words[global_index()] = ~0U; });
  return kernel;
}

BILLOW_ARGUMENTS(SizeArguments, (Val<u32>, count), (Val<u32>, width), (In<u32>, offsets),
                 (Out<u32>, sizes));

void subtract_offsets(const Parameters<SizeArguments>& p) {
  const Val<u32> at = global_index() * p.width / 4;
  if_(global_index() < p.count && p.width == 4, [&] {
    p.sizes[at] = p.offsets[at + 1] - p.offsets[at];
  }).else_if(global_index() < p.count, [&] {
    const Val<Count64> size = Val<Count64>{{p.offsets[at + 2], p.offsets[at + 3]}} -
                              Val<Count64>{{p.offsets[at], p.offsets[at + 1]}};
    p.sizes[at] = size.low;
    p.sizes[at + 1] = size.high;
  });
}

const TypedKernel<SizeArguments>& size_lists() {
  static const TypedKernel<SizeArguments> kernel("parquet_size_lists", subtract_offsets);
  return kernel;
}

/// `validity` is empty if there are no nulls.
BILLOW_ARGUMENTS(FillArguments, (Val<u32>, count), (Val<u32>, width), (Val<u32>, fill_low),
                 (Val<u32>, fill_high), (In<u32>, validity), (In<u32>, from), (InOut<u32>, to));

void copy_or_fill(const Parameters<FillArguments>& p) {
  const Val<u32> index = global_index();
  const auto bit_of = [&](const In<u32>& bits) { return (bits[index / 32] >> index) & 1; };
  if_(index < p.count, [&] {
    const Val<bool> is_null = p.validity.size() > 0 && bit_of(p.validity) == 0;
    Var<Count64> value = Val<Count64>{{p.fill_low, p.fill_high}};
    if_(!is_null && p.width == 0, [&] { value.low = bit_of(p.from); }).else_if(!is_null, [&] {
      value.low = Bytes(p.from).load32(index * p.width);
      if_(p.width == 8, [&] { value.high = p.from[2 * index + 1]; });
    });
    store_number(p.to, max(p.width, 1), index, value);
  });
}

const TypedKernel<FillArguments>& fill() {
  static const TypedKernel<FillArguments> kernel("parquet_fill_nulls", copy_or_fill);
  return kernel;
}

}  // namespace

void store_number(const InOut<u32>& to, const Val<u32>& width, const Val<u32>& index,
                  const Val<Count64>& number) {
  const Val<u32> words = width / 4;
  for_(0, words, [&](const Val<u32>& word) {
    to[index * words + word] =
        select(word == 0, number.low, select(word == 1, number.high, sign_of(number.high)));
  });
  switch_(width)
      .case_(2, [&] { Bytes(to).store16(2 * index, number.low); })
      .case_(1, [&] { Bytes(to).store8(index, number.low); })
      .case_(0,
             [&] { if_((number.low & 1) != 0, [&] { atomic_or(to[index / 32], 1U << index); }); });
}

u64 array_bytes(u64 length, u32 width) {
  return width == 0 ? parts_of(length, 8) : detail::byte_count(length, width);
}

Buffer<std::byte> allocate_array(const Device& device, u64 length, u32 width) {
  const u64 bytes = array_bytes(length, width);
  return device
      .allocate<std::byte>(((bytes / padding) + 1) * padding,
                           width == 0 ? Contents::zero : Contents::undefined)
      .slice(0, bytes);
}

Window::Window(const Buffer<std::byte>& array, u32 width, u64 first_element, u64 count)
    : first(static_cast<u32>(first_element % aligned_elements(width))) {
  constexpr u64 vector_bytes = sizeof(Vec4<u32>);
  const u64 begin = array.offset() + array_bytes(first_element - first, width);
  const u64 bytes = parts_of(array_bytes(first + count, width), vector_bytes) * vector_bytes;
  const Buffer<std::byte> whole = array.whole();
  words = whole.slice(begin, std::min(bytes, whole.size() - begin)).as<u32>();
}

void in_pieces(u64 length, u32 width, const Budget& budget,
               const std::function<void(u64, u64)>& visit) {
  const u64 unit = aligned_elements(0);
  const u64 most = std::max<u64>(budget.binding_bytes / width / unit, 1) * unit;
  for (u64 first = 0; first < length; first += most) {
    visit(first, std::min(most, length - first));
  }
}

Buffer<std::byte> all_valid(Commands& commands, u64 length, const Budget& budget) {
  Buffer<std::byte> bits = allocate_array(commands.device(), parts_of(length, 32), sizeof(u32));
  in_pieces(bits.size() / sizeof(u32), sizeof(u32), budget, [&](u64 first, u64 count) {
    const Buffer<u32> words = Window(bits, sizeof(u32), first, count).words;
    commands.run(set_bits(), threads(words.size()), {words});
  });
  return bits;
}

Buffer<std::byte> list_sizes(Commands& commands, const Column& lists, const Budget& budget) {
  const u32 width = lists.width;
  Buffer<std::byte> sizes = allocate_array(commands.device(), lists.length, width);
  in_pieces(lists.length, width, budget, [&](u64 first, u64 count) {
    commands.run(size_lists(), threads(count),
                 {count, width, Window(lists.offsets, width, first, count + 1).words,
                  Window(sizes, width, first, count).words});
  });
  return sizes;
}

Buffer<std::byte> fill_nulls(const Device& device, const Column& column, u64 fill_bits) {
  if (column.width > sizeof(u64) || (column.width & (column.width - 1)) != 0 ||
      column.offsets.size() > 0 ||
      column.values.size() != array_bytes(column.length, column.width)) {
    throw Error(ErrorCode::invalid_argument, "the column's values are not booleans or numbers",
                "use its buffers as they are");
  }
  const u32 width = std::max(column.width, 1U);
  const Count64 bits = codec::to_count64(fill_bits);
  Buffer<std::byte> filled = allocate_array(device, column.length, width);
  Commands commands = device.commands();
  in_pieces(column.length, width, Budget::of(device, 0), [&](u64 first, u64 count) {
    commands.run(fill(), threads(count),
                 {.count = count,
                  .width = column.width,
                  .fill_low = bits.low,
                  .fill_high = bits.high,
                  .validity = column.null_count > 0 ? Window(column.validity, 0, first, count).words
                                                    : device.allocate<u32>(0),
                  .from = Window(column.values, column.width, first, count).words,
                  .to = Window(filled, width, first, count).words});
  });
  commands.submit().wait();
  return filled;
}

std::vector<Kernel> array_kernels() {
  return {set_bits(), size_lists(), fill()};
}

}  // namespace billow::parquet
