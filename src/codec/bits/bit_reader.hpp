#pragma once

#include <functional>
#include <utility>

#include "codec/bits/field.hpp"

namespace billow::codec {

/// Gives a word of some memory by its index.
using Words = std::function<Val<u32>(const Val<u32>& index)>;

/// The 32 bits of `words` from bit `position` up.
inline Val<u32> bits_at(const Words& words, const Val<u32>& position) {
  return funnel_shr(words(position >> 5), words((position >> 5) + 1), position);
}

/// One lane reads bits in order, the lowest of each byte first, with two words in registers.
class BitReader {
 public:
  BitReader(Words words, const Val<u32>& position)
      : words_(std::move(words)),
        position_(position),
        low_(words_(position >> 5)),
        high_(words_((position >> 5) + 1)) {}

  Val<u32> position() const { return position_; }
  /// The next 32 bits.
  Val<u32> peek() const { return funnel_shr(low_, high_, position_); }

  /// Counts are below 32.
  void skip(const Val<u32>& count) {
    const Val<u32> next = position_ + count;
    if_((next ^ position_) >= 32, [&] {
      low_ = high_;
      high_ = words_((next >> 5) + 1);
    });
    position_ = next;
  }
  Val<u32> take(const Val<u32>& count) {
    const Val<u32> bits = low_bits(peek(), count);
    skip(count);
    return bits;
  }

 private:
  Words words_;
  Var<u32> position_;
  Var<u32> low_;
  Var<u32> high_;
};

}  // namespace billow::codec
