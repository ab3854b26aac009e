#include "codec/bits/backward_reader.hpp"

namespace billow::codec {
namespace {

constexpr u32 fetch_words = 16;
constexpr u32 fetch_bits = 32 * fetch_words;

}  // namespace

BackwardReader::BackwardReader(const In<u32>& input, u32 owners)
    : input_(input), ring_("ring", memory_words, owners), fetched_(fetch_words) {}

void BackwardReader::start(const Val<u32>& top) {
  low_ = top - peek_bits;
  floor_ = (top + fetch_bits) & ~(fetch_bits - 1);
  fetch();
}

void BackwardReader::fetch() {
  const Val<u32> first = (floor_ - fetch_bits) >> 5;
  if_(first + fetch_words <= input_.size(), [&] {
    for (u32 word = 0; word < fetch_words; ++word) {
      fetched_[word] = input_.unchecked(first + word);
    }
  }).else_([&] {
    for (u32 word = 0; word < fetch_words; ++word) {
      fetched_[word] = input_[first + word];
    }
  });
}

void BackwardReader::reserve(u32 bits) {
  while_([&] { return bitcast<i32>(low_ - floor_) < static_cast<i32>(bits); },
         [&] {
           floor_ -= fetch_bits;
           const Val<u32> first = (floor_ >> 5) & (ring_words - 1);
           for (u32 word = 0; word < fetch_words; ++word) {
             ring_[first + word] = fetched_[word];
           }
           if_(first == 0, [&] {
             for (u32 word = ring_words; word < memory_words; ++word) {
               ring_[word] = fetched_[word - ring_words];
             }
           });
           fetch();
         });
}

/// Its loads do not wait for the sizes.
Val<u32> BackwardReader::peek(const Val<u32>& first_field, const Val<u32>& second_field) const {
  const Val<u32> lowest = (low_ >> 5) & (ring_words - 1);
  const std::array<Val<u32>, 4> words{ring_[lowest], ring_[lowest + 1], ring_[lowest + 2],
                                      ring_[lowest + 3]};
  const auto aligned = [&](u32 word) {
    return funnel_shr(words.at(word), words.at(word + 1), low_);
  };
  return funnel_shl(funnel_shl(aligned(0), aligned(1), first_field),
                    funnel_shl(aligned(1), aligned(2), first_field), second_field);
}

}  // namespace billow::codec
