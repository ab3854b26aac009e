/// Strings and binary: their sizes, their bytes, and Arrow's views of them.

#include "parallel/search.hpp"
#include "parquet/kernels.hpp"

namespace billow::parquet {
namespace {

using Words = Vec4<u32>;

void measure_strip(const Parameters<MeasureArguments>& p) {
  const Strip strip(p.strips);
  const Passing with_text(p.ranks, strip.page, strip.page.segment.text_test);
  const ValueFinder finder(p.coded, strip);
  strip.share_out([&](const Val<u32>& entry) {
    Var<u32> origin;
    Var<u32> size;
    if_(with_text.has(entry), [&] {
      finder.find(with_text.rank_in_page(entry), [&](const Val<u32>& position) {
        origin = finder.source.first_text + position;
        size = p.texts[origin].size;
      });
    });
    p.ends[strip.page.first_end + entry] = Val<Count64>{{size, 0}};
    p.origins[strip.page.first_end + entry] = origin;
  });
}

/// Sets bytes `begin` to `end` of `words`, which are zero. `piece_at(byte)` gives those from there
/// on, as many as are stored together.
void fill_words(Var<Words>& words, const PageBytes& data, const Val<u32>& begin,
                const Val<u32>& end, const std::function<Val<Piece>(const Val<u32>&)>& piece_at) {
  Var<u32> byte = begin;
  Var<Piece> piece;
  while_([&] { return byte < end; },
         [&] {
           if_(piece.size == 0, [&] { piece = piece_at(byte); });
           const Val<u32> taken = min(min(piece.size, end - byte), 4 - byte % 4);
           const Val<u32> bits = extract_bits(data.load32(piece.at), 0, 8 * taken) << (8 * byte);
           const Val<u32> word = byte / 4 % 4;
           words.x |= select(word == 0, bits, 0);
           words.y |= select(word == 1, bits, 0);
           words.z |= select(word == 2, bits, 0);
           words.w |= select(word == 3, bits, 0);
           piece = Val<Piece>{{piece.at + taken, piece.size - taken}};
           byte += taken;
         });
}

void copy_words(const Parameters<CopyArguments>& p) {
  const Val<u32> element = p.begin / u32{sizeof(Words)} + global_index();
  const Val<u32> begin = max(element * u32{sizeof(Words)}, p.begin);
  const Val<u32> end = min((element + 1) * u32{sizeof(Words)}, p.end);
  // Where an entry's text ends in `to`, or the nearer limit of a word if that is far outside.
  const auto end_of = [&](const Val<u32>& entry) {
    const Val<Count64> distance = p.ends[entry] - Val<Count64>{{p.start_low, p.start_high}};
    return select(distance.high == 0, add_sat(distance.low, p.begin), (distance.high >> 31) - 1);
  };
  if_(begin < end, [&] {
    Var<Words> words;
    // What came before has written the start of this element, and zeros after that.
    if_(begin % u32{sizeof(Words)} != 0, [&] { words = Val<Words>(p.to[element]); });
    Var<u32> entry;
    fill_words(words, PageBytes(p.data), begin, end, [&](const Val<u32>& byte) {
      const auto is_passed = [&](const Val<u32>& other) { return end_of(other) <= byte; };
      entry += convert<u32>(is_passed(entry));
      if_(is_passed(entry),
          [&] { entry = parallel::partition_point(entry + 1, p.ends.size(), is_passed); });
      const Val<u32> text = p.origins[entry];
      return find_piece(p.texts, text, p.texts[text].size - (end_of(entry) - byte));
    });
    p.to[element] = Val<Words>(words);
  });
}

/// A view has a text's size. Then comes all of a short text, or a long one's first four bytes, its
/// buffer and its offset in that.
void write_strip_views(const Parameters<ViewArguments>& p) {
  constexpr u32 inline_bytes = 12;
  constexpr u32 step_bits = std::countr_zero(Column::view_buffer_step);
  const Parameters<TargetArguments>& target = p.target;
  const Strip strip(target.strips);
  const Passing slots(target.ranks, strip.page, target.slot_test);
  strip.share_out([&](const Val<u32>& entry) {
    if_(slots.has(entry), [&] {
      const Val<u32> number = strip.page.first_end + entry;
      const Val<u32> size = p.ends[number].low - p.ends[number - 1].low;
      Var<Words> view = Val<Words>{{.x = size}};
      fill_words(
          view, PageBytes(p.data), 4, 4 + select(size > inline_bytes, 4, size),
          [&](const Val<u32>& byte) { return find_piece(p.texts, p.origins[number], byte - 4); });
      if_(size > inline_bytes, [&] {
        const Val<Count64> offset = Val<Count64>{{p.base_low, p.base_high}} +
                                    (p.ends[number - 1] - p.ends[p.first_end - 1]);
        view.z = (offset >> step_bits).low;
        view.w = extract_bits(offset.low, 0, step_bits);
      });
      Bytes(target.to).store128((target.first + slots.rank_in_segment(entry)) * target.width, view);
    });
  });
}

}  // namespace

const TypedKernel<MeasureArguments>& measure_texts() {
  static const TypedKernel<MeasureArguments> kernel("parquet_measure_texts",
                                                    {.workgroup_size = strip_lanes}, measure_strip);
  return kernel;
}

const TypedKernel<CopyArguments>& copy_texts() {
  static const TypedKernel<CopyArguments> kernel("parquet_copy_texts", copy_words);
  return kernel;
}

const TypedKernel<ViewArguments>& write_views() {
  static const TypedKernel<ViewArguments> kernel(
      "parquet_write_views", {.workgroup_size = strip_lanes}, write_strip_views);
  return kernel;
}

}  // namespace billow::parquet
