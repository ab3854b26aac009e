#pragma once

/// The loop of both xxHashes, in which each of four accumulators takes one word of every stripe.

#include <array>

#include "codec/checksum/checksum.hpp"

namespace billow::codec {

/// `Hash` has the type `Word`, the accumulators' `seeds`, and a round in two halves: `scaled_word`
/// at a byte, and `mix`, which adds that to an accumulator.
template <class Hash>
struct Stripes {
  using Word = typename Hash::Word;
  using Accumulators = std::array<Val<Word>, 4>;
  static constexpr u32 stripe_bytes = 4 * sizeof(Word);

  static Accumulators by_one_lane(const SummedBytes& bytes, const Val<u32>& begin,
                                  const Val<u32>& count) {
    const Accumulators seeds = Hash::seeds();
    std::array<Var<Word>, 4> sums{seeds[0], seeds[1], seeds[2], seeds[3]};
    for_(begin, begin + (count & ~(stripe_bytes - 1)), stripe_bytes, [&](const Val<u32>& at) {
      for (u32 word = 0; word < sums.size(); ++word) {
        sums.at(word) = Hash::mix(sums.at(word), Hash::scaled_word(bytes, at, word));
      }
    });
    return {sums[0], sums[1], sums[2], sums[3]};
  }

  /// All lanes load and scale the next words while four of them do nothing but mix.
  static Accumulators by_workgroup(const SummedBytes& bytes, const Val<u32>& begin,
                                   const Val<u32>& count) {
    constexpr u32 words_per_lane = 8;
    constexpr u32 unrolled = 16;
    const u32 tile = words_per_lane * workgroup_size();
    const Val<u32> words = count / stripe_bytes * 4;
    const SharedArray<Word> staged("staged", tile);
    std::array<Var<Word>, words_per_lane> ahead;
    const auto load_ahead = [&](const Val<u32>& first) {
      for (u32 step = 0; step < words_per_lane; ++step) {
        const Val<u32> word = min(first + step * workgroup_size() + local_index(), words - 1);
        ahead.at(step) = Hash::scaled_word(bytes, begin + word * u32{sizeof(Word)}, 0);
      }
    };
    const Accumulators seeds = Hash::seeds();
    Var<Word> sum = select(local_index() < 2, select(local_index() == 0, seeds[0], seeds[1]),
                           select(local_index() == 2, seeds[2], seeds[3]));
    if_(words != 0, [&] { load_ahead(0); });
    for_(0, words, tile, [&](const Val<u32>& first) {
      for (u32 step = 0; step < words_per_lane; ++step) {
        staged.unchecked(step * workgroup_size() + local_index()) = Val<Word>(ahead.at(step));
      }
      barrier();
      load_ahead(first + tile);
      if_(local_index() < 4, [&] {
        const Val<u32> end = min(words - first, tile);
        const Val<u32> unrolled_end = end & ~((4 * unrolled) - 1);
        for_(local_index(), unrolled_end, 4 * unrolled, [&](const Val<u32>& word) {
          for (u32 step = 0; step < unrolled; ++step) {
            sum = Hash::mix(sum, staged.unchecked(word + 4 * step));
          }
        });
        for_(unrolled_end + local_index(), end, 4,
             [&](const Val<u32>& word) { sum = Hash::mix(sum, staged.unchecked(word)); });
      });
      barrier();
    });
    staged[local_index()] = Val<Word>(sum);
    barrier();
    return {staged[0], staged[1], staged[2], staged[3]};
  }
};

}  // namespace billow::codec
