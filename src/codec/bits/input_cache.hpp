#pragma once

#include "codec/bits/field.hpp"
#include "parallel/workgroup.hpp"

namespace billow::codec {

/// A copy of part of the input in workgroup memory, where lanes that are far apart read it quickly.
class InputCache {
 public:
  /// It has room for `bits` that start anywhere in a word, and for a `peek` at their end.
  InputCache(const In<u32>& input, u32 bits)
      : input_(input), words_("input_cache", (bits / 32) + 4) {}

  /// Loads `bits` from `position` on, which may have wrapped to below zero. Returns the origin: the
  /// position in the input of the cache's bit 0.
  Val<u32> load(const Val<u32>& position, const Val<u32>& bits) const {
    const Val<u32> first = bitcast<u32>(bitcast<i32>(position) >> 5);
    barrier();
    // Several loads are in flight before the first store.
    constexpr u32 at_once = 6;
    const Val<u32> count = (bits >> 5) + 4;
    for_(local_index(), count, at_once * workgroup_size(), [&](const Val<u32>& index) {
      std::array<Var<u32>, at_once> words;
      const auto each_row = [&](const auto& visit) {
        for (u32 row = 0; row < at_once; ++row) {
          const Val<u32> place = index + row * workgroup_size();
          if_(place < count, [&] { visit(words.at(row), place); });
        }
      };
      each_row([&](Var<u32>& word, const Val<u32>& place) { word = input_[first + place]; });
      each_row([&](Var<u32>& word, const Val<u32>& place) { words_.unchecked(place) = word; });
    });
    barrier();
    return position & ~31U;
  }

  /// The 32 bits from `place` up, counted from the origin.
  Val<u32> peek(const Val<u32>& place) const {
    return funnel_shr(words_.unchecked(place >> 5), words_.unchecked((place >> 5) + 1), place);
  }

 private:
  In<u32> input_;
  SharedArray<u32> words_;
};

}  // namespace billow::codec
