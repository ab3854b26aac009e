/// From definition and repetition levels to validity and offsets, for any depth of nesting.

#include "parquet/kernels.hpp"

namespace billow::parquet {
namespace {

/// How the levels of a word of entries compare with one level. The first two have a bit for each.
BILLOW_STRUCT(Compared, (u32, at_least), (u32, above), (u32, highest));

Val<u32> low_ones(const Val<u32>& count) {
  return extract_bits(~0U, 0, count);
}

Val<Compared> compare(const Parameters<CodedArguments>& p, const Val<Part>& part,
                      const Val<u32>& first, const Val<u32>& count, const Val<u32>& other) {
  Var<Compared> result;
  Var<u32> done;
  while_([&] { return done < count; },
         [&] {
           const RestOfRun run(PageBytes(p.data), p.marks, part, first + done);
           const Val<u32> taken = min(run.size(), count - done);
           const Val<u32> step = select(run.is_repeated(), taken, 1);
           for_(0, taken, step, [&](const Val<u32>& index) {
             const Val<u32> level = run[index];
             const Val<u32> bits = low_ones(step) << (done + index);
             result.at_least |= select(level >= other, bits, 0);
             result.above |= select(level > other, bits, 0);
             result.highest = max(result.highest, level);
           });
           done += taken;
         });
  return result;
}

void test_word(const Parameters<TestArguments>& p) {
  const PageOfWord found(p.strips, global_index());
  const Val<DevicePage>& page = found.page;
  const Val<Part> repetitions = p.coded.parts[found.part_number(u32{repetition_part})];
  const Val<Part> definitions = p.coded.parts[found.part_number(u32{definition_part})];
  const Val<u32> first = found.first_entry;
  const Val<u32> levels = min(repetitions.count, definitions.count);
  if_(first == 0 && levels < page.entries, [&] { found.report(Fault::few_levels); });
  const Val<u32> count = min(sub_sat(min(levels, page.entries), first), word_entries);
  const Val<bool> is_dictionary = page.role == PageRole::dictionary;

  for_(0, page.segment.tests, [&](const Val<u32>& number) {
    const Val<LevelTest> test = p.tests[page.segment.first_test + number];
    const Val<Compared> repeats = compare(p.coded, repetitions, first, count, test.repetition);
    const Val<Compared> defined = compare(p.coded, definitions, first, count, test.definition);
    // An entry that repeats a list is an element of it, and a chunk starts with a row.
    const Val<bool> repeats_nothing =
        test.kind == TestKind::slots &&
        (repeats.at_least & ~repeats.above & ~defined.at_least) != 0 && !is_dictionary;
    const Val<bool> starts_in_row =
        page.role == PageRole::first_of_chunk && first == 0 && (repeats.above & 1) != 0;
    if_(repeats.highest > page.segment.max_repetition ||
            defined.highest > page.segment.max_definition || repeats_nothing || starts_in_row,
        [&] { found.report(Fault::bad_level); });

    const Val<u32> passing = defined.at_least & ~repeats.above;
    const Val<u32> bits = select(
        test.kind == TestKind::dictionary_entries,
        select(is_dictionary, low_ones(count), select(page.dictionary == nothing, passing, 0)),
        select(is_dictionary, 0, passing));
    const Val<u32> word = first_bits_of(page, number) + first / word_entries;
    p.bits[word] = bits;
    p.bits[p.first_rank + word] = popcount(bits);
  });
}

void clear_bits_of_nulls(const Parameters<NullArguments>& p) {
  const Parameters<TargetArguments>& target = p.target;
  const PageOfWord found(target.strips, target.strips.first_word + global_index());
  const Passing slots(target.ranks, found.page, target.slot_test);
  const Val<u32> slot_bits = slots.word_of(found.first_entry);
  Var<u32> left =
      slot_bits & ~Passing(target.ranks, found.page, p.valid_test).word_of(found.first_entry);
  Var<u32> nulls;  // A bit for each slot, rather than for each entry.
  while_([&] { return left != 0; },
         [&] {
           nulls |= 1U << popcount(slot_bits & low_ones(ctz(left)));
           left &= left - 1;
         });
  if_(nulls != 0, [&] {
    const Val<u32> bit = target.first + slots.rank_in_segment(found.first_entry);
    atomic_and(target.to[bit / 32], ~(nulls << bit));
    atomic_and(target.to[bit / 32 + 1], ~funnel_shl(nulls, 0, bit));
  });
}

/// An offset is the number of elements, or of bytes of text, that earlier entries have.
void write_strip_offsets(const Parameters<OffsetArguments>& p) {
  const Parameters<TargetArguments>& target = p.target;
  const Strip strip(target.strips);
  const Val<bool> is_text = p.child_test == nothing;
  const Passing slots(target.ranks, strip.page, target.slot_test);
  const Passing elements(target.ranks, strip.page, select(is_text, 0, p.child_test));
  strip.share_out([&](const Val<u32>& entry) {
    if_(slots.has(entry), [&] {
      const Val<u32> slot = slots.rank_in_segment(entry);
      Var<Count64> offset;
      if_(is_text, [&] {
        offset = p.ends[strip.page.first_end + entry - 1] - p.ends[p.first_end - 1];
      }).else_([&] { offset.low = elements.rank_in_segment(entry); });
      const Val<Count64> total = Val<Count64>{{p.base_low, p.base_high}} + Val<Count64>(offset);
      const Val<u32> index = target.first + slot;
      if_(p.list_size != nothing,
          [&] {
            if_(total.low != index * p.list_size, [&] { strip.report(Fault::bad_list_size); });
          })
          .else_if(target.width == 8,
                   [&] {
                     target.to[2 * index] = total.low;
                     target.to[2 * index + 1] = total.high;
                   })
          .else_([&] { target.to[index] = total.low; });
    });
  });
}

}  // namespace

const TypedKernel<TestArguments>& test_levels() {
  static const TypedKernel<TestArguments> kernel("parquet_test_levels",
                                                 {.workgroup_size = strip_words}, test_word);
  return kernel;
}

const TypedKernel<GatherArguments>& gather_words() {
  static const TypedKernel<GatherArguments> kernel(
      "parquet_gather_words", {.workgroup_size = 32}, [](const Parameters<GatherArguments>& p) {
        p.to[global_index()] = p.from[p.chosen[global_index()]];
      });
  return kernel;
}

const TypedKernel<NullArguments>& mark_nulls() {
  static const TypedKernel<NullArguments> kernel(
      "parquet_mark_nulls", {.workgroup_size = strip_words}, clear_bits_of_nulls);
  return kernel;
}

const TypedKernel<OffsetArguments>& write_offsets() {
  static const TypedKernel<OffsetArguments> kernel(
      "parquet_write_offsets", {.workgroup_size = strip_lanes}, write_strip_offsets);
  return kernel;
}

}  // namespace billow::parquet
