#include "codec/bits/backward_reader.hpp"

namespace billow::codec {
namespace {

constexpr u32 fetch_words = 16;
constexpr u32 fetch_bits = 32 * fetch_words;

}  // namespace

BackwardReader::BackwardReader(const In<u32>& input, const LaneArray& memory)
    : input_(input), ring_(memory), fetched_(fetch_words) {}

/// The first words that `reserve` puts in the ring are above `top`, and so do not matter.
void BackwardReader::start(const Val<u32>& top) {
  low_ = top - peek_bits;
  floor_ = (top + 2 * fetch_bits) & ~(fetch_bits - 1);
}

void BackwardReader::fetch() {
  const Val<u32> first = (floor_ - fetch_bits) >> 5;
  if_(first + fetch_words <= input_.size(), [&] {
    for (u32 index = 0; index < fetch_words; ++index) {
      fetched_[index] = input_.unchecked(first + index);
    }
  }).else_([&] {
    for (u32 index = 0; index < fetch_words; ++index) {
      fetched_[index] = input_[first + index];
    }
  });
}

void BackwardReader::reserve(u32 bits) {
  while_([&] { return bitcast<i32>(low_ - floor_) < static_cast<i32>(bits); },
         [&] {
           floor_ -= fetch_bits;
           const Val<u32> first = (floor_ >> 5) & (ring_words - 1);
           for (u32 index = 0; index < fetch_words; ++index) {
             ring_[first + index] = fetched_[index];
           }
           if_(first == 0, [&] {
             for (u32 index = ring_words; index < memory_words; ++index) {
               ring_[index] = fetched_[index - ring_words];
             }
           });
           fetch();
         });
}

Val<u32> BackwardReader::word(u32 number) const {
  const Val<u32> lowest = (low_ >> 5) & (ring_words - 1);
  return funnel_shr(ring_[lowest + (2 - number)], ring_[lowest + (3 - number)], low_);
}

Val<u32> BackwardReader::peek(const Val<u32>& field) const {
  return funnel_shl(word(1), word(0), field);
}

Val<u32> BackwardReader::peek(const Val<u32>& first_field, const Val<u32>& second_field) const {
  return funnel_shl(funnel_shl(word(2), word(1), first_field), peek(first_field), second_field);
}

}  // namespace billow::codec
