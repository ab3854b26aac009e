/// The three DELTA encodings, once their blocks are marked. Each is a running sum, so one scan over
/// all of a batch's deltas decodes every page, whatever its size.

#include "parquet/kernels.hpp"

namespace billow::parquet {
namespace {

void unpack_strip(const Parameters<UnpackArguments>& p) {
  const PageBytes data(p.coded.data);
  const Strip strip(p.strips);
  for_(strip.part_number(u32{prefix_part}), strip.part_number(u32{page_parts}),
       [&](const Val<u32>& number) {
         const Val<Part> part = p.coded.parts[number];
         const Val<bool> has_deltas =
             part.coding == Coding::deltas || part.coding == Coding::lengths;
         strip.share_out(select(has_deltas, sub_sat(part.count, 1), 0), [&](const Val<u32>& delta) {
           const Val<Mark> mark = p.coded.marks[part.first_mark + delta / mark_values];
           const Val<u32> index = delta - mark.first;
           const Miniblock miniblock = find_miniblock(data, part, mark.at, index);
           p.sums[part.first_sum + 1 + delta] =
               miniblock.min_delta + unpack(data, miniblock.at, index % part.step, miniblock.width);
         });
       });
}

void list_strip(const Parameters<SuffixArguments>& p) {
  const Strip strip(p.strips);
  const Val<Part> prefixes = p.parts[strip.part_number(u32{prefix_part})];
  const Val<Part> lengths = p.parts[strip.part_number(u32{value_part})];
  const auto value_of = [&](const Val<Part>& part, const Val<u32>& index) {
    const Val<u32> value = p.sums[part.first_sum + index].low - p.sums[part.first_sum - 1].low;
    return select(part.coding == Coding::constant, 0, value);
  };
  strip.share_out(
      select(lengths.coding == Coding::lengths, lengths.count, 0), [&](const Val<u32>& index) {
        const Val<u32> before = lengths.first_sum - 1;
        const Val<u32> offset = p.sums_of_sums[before + index].low - p.sums_of_sums[before].low -
                                index * p.sums[before].low;
        const Val<u32> suffix = value_of(lengths, index);
        const Val<u32> prefix = value_of(prefixes, index);
        const Val<u32> previous_size =
            select(index == 0, 0, value_of(prefixes, index - 1) + value_of(lengths, index - 1));
        // An offset can wrap only after a text that fails this.
        if_(add_sat(offset, suffix) > lengths.end - lengths.after || prefix > previous_size,
            [&] { strip.report(Fault::bad_length); });
        p.texts[lengths.first_text + index] =
            Val<Text>{{lengths.after + offset, prefix + suffix, prefix, prefix}};
      });
}

/// A span that reaches out of its page holds the page's first text, which has no prefix. So each
/// page can be linked alone.
void link_strip(const Parameters<LinkArguments>& p) {
  const Strip strip(p.strips);
  const Val<bool> has_prefixes =
      p.parts[strip.part_number(u32{prefix_part})].coding == Coding::deltas;
  const Val<Part> part = p.parts[strip.part_number(u32{value_part})];
  strip.share_out(select(has_prefixes, part.count, 0), [&](const Val<u32>& index) {
    Var<u32> number = part.first_text + index;
    const Val<u32> prefix = p.texts[number].prefix;
    loop([&] {
      number += tree_span(number);
      break_if(number >= part.first_text + part.count);
      // Whoever left a lower one there carries it on.
      break_if(atomic_min(p.texts[number].least_prefix, prefix) <= prefix);
    });
  });
}

}  // namespace

const TypedKernel<UnpackArguments>& unpack_deltas() {
  static const TypedKernel<UnpackArguments> kernel("parquet_unpack_deltas",
                                                   {.workgroup_size = strip_lanes}, unpack_strip);
  return kernel;
}

const TypedKernel<SuffixArguments>& list_suffixes() {
  static const TypedKernel<SuffixArguments> kernel("parquet_list_suffixes",
                                                   {.workgroup_size = strip_lanes}, list_strip);
  return kernel;
}

const TypedKernel<LinkArguments>& link_prefixes() {
  static const TypedKernel<LinkArguments> kernel("parquet_link_prefixes",
                                                 {.workgroup_size = strip_lanes}, link_strip);
  return kernel;
}

}  // namespace billow::parquet
