/// Trained dictionaries (RFC 8878, 5).

#include "codec/formats/zstd/frames.hpp"
#include "codec/formats/zstd/huffman.hpp"
#include "codec/formats/zstd/kernels.hpp"

namespace billow::codec::zstd {
namespace {

void read(const Parameters<DictionaryArguments>& p) {
  const Val<u32>& end = p.end;
  const Words words = [&](const Val<u32>& index) { return p.context[index]; };
  const Input bytes(p.context);
  const Val<u32> weights = p.begin + 8;
  const LaneArray memory(
      SharedArray<u32>("memory", HuffmanCode::spare_words + HuffmanCode::memory_words), 0);
  const Val<u32> after_weights =
      HuffmanCode(memory.after(HuffmanCode::spare_words), memory).load(words, weights);
  const FseBuilder fse(memory);
  if_(after_weights < end, [&] {
    Var<u32> at = after_weights;
    Var<bool> is_valid = true;
    const auto pass = [&](Table table) {
      const auto number = static_cast<u32>(table);
      const Val<TableSource> source{
          {at | in_context, static_cast<u32>(Mode::described) << (6 - (2 * number))}};
      const Val<Distribution> distribution =
          fse.read(words, at, max_logs.at(number), table_symbols.at(number));
      is_valid = is_valid && distribution.symbols != 0;
      at = distribution.end;
      return source;
    };
    const Val<TableSource> offsets = pass(Table::offsets);
    const Val<TableSource> match_lengths = pass(Table::match_lengths);
    const Val<TableSource> literal_lengths = pass(Table::literal_lengths);
    const Val<Vec4<u32>> repeats = bytes.load128(at);
    const Val<u32> content = at + 12;
    for (const Val<u32>& offset : {repeats.x, repeats.y, repeats.z}) {
      is_valid = is_valid && offset - 1 < sub_sat(end, content);
    }
    if_(is_valid, [&] {
      Ref<Dictionary> dictionary = p.dictionary[0];
      dictionary = Val<Dictionary>{
          {.has_id = 1, .id = bytes.load32(p.begin + 4), .begin = content, .end = end}};
      state_in<State>(dictionary.state) = Val<State>{
          {.tables = {{{{weights | in_context, 1}}, literal_lengths, offsets, match_lengths}},
           .repeats = {{repeats.x, repeats.y, repeats.z}}}};
    });
  });
}

}  // namespace

const TypedKernel<DictionaryArguments>& read_dictionary() {
  static const TypedKernel<DictionaryArguments> kernel("zstd_dictionary", {.workgroup_size = 1},
                                                       read);
  return kernel;
}

}  // namespace billow::codec::zstd
