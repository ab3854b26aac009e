/// Writes the values of columns that have a fixed width. That of a null is zero.

#include "parquet/arrays.hpp"
#include "parquet/kernels.hpp"

namespace billow::parquet {
namespace {

constexpr u32 int96_bytes = 12;

/// INT96 is the nanoseconds of a day, and then that day's Julian number.
Val<Count64> nanoseconds_since_1970(const Val<Vec4<u32>>& stored) {
  constexpr u64 first_day = 2'440'588;
  constexpr u64 day_nanoseconds = 86'400'000'000'000;
  const Val<Count64> days = Val<Count64>{{stored.z, 0}} - constant(codec::to_count64(first_day));
  return days * constant(codec::to_count64(day_nanoseconds)) + Val<Count64>{{stored.x, stored.y}};
}

Val<u32> split_byte(const PageBytes& data, const Val<Part>& part, const Val<u32>& position,
                    const Val<u32>& byte) {
  return data.load8(part.begin + byte * part.step + position);
}

/// `position` is as `ValueFinder` gives it. Only the stored bytes of the result mean anything.
Val<Count64> number_at(const Parameters<NumberArguments>& p, const Val<Part>& part,
                       const Val<u32>& position) {
  const PageBytes data(p.coded.data);
  Var<Count64> number = Val<Count64>{{position, 0}};
  switch_(part.coding)
      .case_(Coding::fixed,
             [&] {
               const Val<u32> at = part.begin + position * part.width;
               number = Val<Count64>{{data.load32(at), data.load32(at + 4)}};
               if_(part.width == int96_bytes,
                   [&] { number = nanoseconds_since_1970(data.load128(at)); });
             })
      .case_(Coding::split,
             [&] {
               number.low = 0;
               for_(0, part.width, [&](const Val<u32>& byte) {
                 const Val<u32> bits = split_byte(data, part, position, byte) << (8 * byte);
                 number.low |= select(byte < 4, bits, 0);
                 number.high |= select(byte < 4, 0, bits);
               });
             })
      .case_(Coding::deltas,
             [&] { number = p.sums[part.first_sum + position] - p.sums[part.first_sum - 1]; })
      .case_(Coding::bits,
             [&] { number.low = data.load8(part.begin + position / 8) >> (position % 8); });
  return number;
}

void write_strip_numbers(const Parameters<NumberArguments>& p) {
  const Parameters<TargetArguments>& target = p.target;
  const Strip strip(target.strips);
  const Val<DevicePage>& page = strip.page;
  const Passing slots(target.ranks, page, target.slot_test);
  const Passing values(target.ranks, page, page.segment.value_test);
  const ValueFinder finder(p.coded, strip);
  // A page with no dictionary adds each of its values to the column's.
  Var<u32> first_index = p.first_index;
  if_(p.first_index != nothing, [&] {
    const Val<DevicePage> source =
        target.strips.pages[select(finder.has_dictionary, page.dictionary, strip.number)];
    first_index += Passing(target.ranks, source, page.segment.text_test).rank_in_segment(0);
  });
  strip.share_out([&](const Val<u32>& entry) {
    if_(slots.has(entry), [&] {
      Var<Count64> number;
      if_(values.has(entry), [&] {
        finder.find(values.rank_in_page(entry), [&](const Val<u32>& position) {
          if_(p.first_index != nothing, [&] { number.low = first_index + position; }).else_([&] {
            number = number_at(p, finder.source, position);
          });
        });
      });
      number.high = select(p.stored_bytes == 4, sign_of(number.low), number.high);
      store_number(target.to, target.width, target.first + slots.rank_in_segment(entry), number);
    });
  });
}

/// One stored byte array, in any encoding.
class Binary {
 public:
  Binary(const Parameters<BinaryArguments>& p, const Val<Part>& part, const Val<u32>& position)
      : p_(p), part_(part), position_(position) {}

  Val<u32> size() const { return select(is_text(), p_.texts[text()].size, part_.width); }

  Val<u32> byte(const Val<u32>& offset) const {
    Var<u32> at =
        part_.begin + select(part_.coding == Coding::split, offset * part_.step + position_,
                             position_ * part_.width + offset);
    if_(is_text(), [&] { at = find_piece(p_.texts, text(), offset).at; });
    return PageBytes(p_.coded.data).load8(at);
  }

 private:
  Val<bool> is_text() const {
    return part_.coding == Coding::texts || part_.coding == Coding::lengths;
  }
  Val<u32> text() const { return part_.first_text + position_; }

  const Parameters<BinaryArguments>& p_;
  Val<Part> part_;
  Val<u32> position_;
};

/// A decimal is stored big-endian, in as few bytes as its writer chose.
void write_strip_binaries(const Parameters<BinaryArguments>& p) {
  const Parameters<TargetArguments>& target = p.target;
  const Strip strip(target.strips);
  const Passing slots(target.ranks, strip.page, target.slot_test);
  const Passing values(target.ranks, strip.page, strip.page.segment.value_test);
  const ValueFinder finder(p.coded, strip);
  const Val<bool> is_decimal = p.is_decimal != 0;
  strip.share_out([&](const Val<u32>& entry) {
    if_(slots.has(entry), [&] {
      Var<u32> found;
      Var<u32> size;
      if_(values.has(entry), [&] {
        finder.find(values.rank_in_page(entry), [&](const Val<u32>& position) {
          found = position;
          size = Binary(p, finder.source, position).size();
          if_(size > target.width || size < select(is_decimal, 1, target.width),
              [&] { strip.report(Fault::bad_length); });
        });
      });
      const Binary binary(p, finder.source, found);
      const Val<u32> at = (target.first + slots.rank_in_segment(entry)) * target.width;
      Var<u32> word;  // The last four bytes.
      for_(0, target.width, [&](const Val<u32>& offset) {
        Var<u32> byte = sign_of(word) & 0xFF;
        if_(offset < size,
            [&] { byte = binary.byte(select(is_decimal, size - 1 - offset, offset)); });
        word = (word >> 8) | (byte << 24);
        if_(target.width % 4 != 0, [&] {
          Bytes(target.to).store8(at + offset, byte);
        }).else_if(offset % 4 == 3, [&] { target.to[(at + offset) / 4] = word; });
      });
    });
  });
}

}  // namespace

const TypedKernel<NumberArguments>& write_numbers() {
  static const TypedKernel<NumberArguments> kernel(
      "parquet_write_numbers", {.workgroup_size = strip_lanes}, write_strip_numbers);
  return kernel;
}

const TypedKernel<BinaryArguments>& write_binaries() {
  static const TypedKernel<BinaryArguments> kernel(
      "parquet_write_binaries", {.workgroup_size = strip_lanes}, write_strip_binaries);
  return kernel;
}

}  // namespace billow::parquet
