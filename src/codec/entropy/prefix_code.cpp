#include "codec/entropy/prefix_code.hpp"

#include "parallel/workgroup.hpp"

namespace billow::codec {

PrefixCode::PrefixCode(const std::string& name, u32 max_symbols, u32 table_bits)
    : table_bits_(table_bits),
      table_(name + "_table", 1U << table_bits),
      sorted_(name + "_sorted", max_symbols),
      ranges_(name + "_ranges", max_bits + 1) {}

Val<u32> PrefixCode::entry_in(const Val<Range>& range, const Val<u32>& length,
                              const Val<u32>& code) const {
  return sorted_.unchecked(range.first_rank + ((code - range.begin) >> (max_bits - length)));
}

void PrefixCode::build(const parallel::KeySort& sort, const Val<u32>& symbols,
                       const parallel::KeySort::KeyOf& length_of, const Meaning& meaning) const {
  sort.sort(symbols, length_of,
            [&](const Val<u32>& rank, const Val<u32>& symbol, const Val<u32>& length) {
              sorted_[rank] = meaning(symbol, length);
            });
  parallel::share_out(0, max_bits + 1, [&](const Val<u32>& length) {
    Var<u32> begin;
    for_(1, length,
         [&](const Val<u32>& shorter) { begin += sort.count(shorter) << (max_bits - shorter); });
    ranges_[length] = Val<Range>{
        {begin, begin + (sort.count(length) << (max_bits - length)), sort.first_rank(length)}};
  });
  barrier();
  Var<u32> length = 1;
  parallel::share_out(0, 1U << table_bits_, [&](const Val<u32>& index) {
    const Val<u32> code = index << (max_bits - table_bits_);
    while_([&] { return length <= table_bits_ && code >= ranges_[length].end; },
           [&] { length += 1; });
    if_(length <= table_bits_, [&] {
      table_.unchecked(index) = entry_in(ranges_[length], length, code);
    }).else_([&] { table_.unchecked(index) = 0; });
  });
  barrier();
}

Val<u32> PrefixCode::decode(const Val<u32>& word, const Val<u32>& unused) const {
  const Val<u32> reversed = reverse_bits(word);
  Var<u32> entry = table_.unchecked(reversed >> (32 - table_bits_));
  if_(entry == 0, [&] {
    const Val<u32> code = reversed >> (32 - max_bits);
    Var<u32> length = table_bits_ + 1;
    for (u32 tried = table_bits_ + 1; tried < max_bits; ++tried) {
      length += convert<u32>(code >= ranges_[tried].end);
    }
    const Val<Range> range = ranges_.unchecked(length);
    entry = unused;
    if_(code < range.end, [&] { entry = entry_in(range, length, code); });
  });
  return entry;
}

}  // namespace billow::codec
