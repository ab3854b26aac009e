#pragma once

#include "billow/billow.hpp"

namespace billow::codec {

/// The part of an array that one lane has to itself, from the word `first` on. Indices must stay
/// inside that part.
class LaneArray {
 public:
  LaneArray(const Array<u32>& words, const Val<u32>& first) : words_(words), first_(first) {}

  Ref<u32> operator[](const Val<u32>& index) const { return words_.unchecked(first_ + index); }
  /// What follows its first `count` words.
  LaneArray after(u32 count) const { return {words_, first_ + count}; }

  /// The same memory as bytes.
  Val<u32> load8(const Val<u32>& at) const {
    return Bytes(words_).unchecked_load8(4 * first_ + at);
  }
  void store8(const Val<u32>& at, const Val<u32>& byte) const {
    Bytes(words_).unchecked_store8(4 * first_ + at, byte);
  }

 private:
  Array<u32> words_;
  Val<u32> first_;
};

}  // namespace billow::codec
