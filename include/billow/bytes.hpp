#pragma once

#include "billow/control.hpp"
#include "billow/memory.hpp"

namespace billow {

/// Little-endian access to an array of `u32` at any byte offset. Bytes past its end read as zero.
template <class Words>
class Bytes {
 public:
  explicit Bytes(const Words& words) : words_(words) {}

  const Words& words() const { return words_; }

  Val<u32> load8(const Val<u32>& at) const { return (words_[at >> 2] >> (at * 8)) & 0xFF; }
  Val<u32> load16(const Val<u32>& at) const { return load32(at) & 0xFFFF; }
  Val<u32> load32(const Val<u32>& at) const { return word(at, 0); }
  Val<Vec2<u32>> load64(const Val<u32>& at) const { return {{word(at, 0), word(at, 1)}}; }
  Val<Vec4<u32>> load128(const Val<u32>& at) const {
    return {{word(at, 0), word(at, 1), word(at, 2), word(at, 3)}};
  }

  /// Stores leave the other bytes of a word alone, even while other invocations store to them.
  void store8(const Val<u32>& at, const Val<u32>& value) const { store(at, value, 0xFF); }
  void store16(const Val<u32>& at, const Val<u32>& value) const { store(at, value, 0xFFFF); }
  void store32(const Val<u32>& at, const Val<u32>& value) const { store(at, value, ~0U); }
  void store64(const Val<u32>& at, const Val<Vec2<u32>>& value) const {
    store32(at, value.x);
    store32(at + 4, value.y);
  }
  void store128(const Val<u32>& at, const Val<Vec4<u32>>& value) const {
    store64(at, {{value.x, value.y}});
    store64(at + 8, {{value.z, value.w}});
  }

  /// Replaces the bits of `mask` in word `index`, as safely.
  void merge(const Val<u32>& index, const Val<u32>& bits, const Val<u32>& mask) const {
    atomic_and(words_[index], ~mask);
    atomic_or(words_[index], bits & mask);
  }

 private:
  Val<u32> word(const Val<u32>& at, u32 number) const {
    return funnel_shr(words_[(at >> 2) + number], words_[(at >> 2) + (number + 1)], at * 8);
  }

  void store(const Val<u32>& at, const Val<u32>& value, u32 mask) const {
    const Val<u32> shift = (at & 3) * 8;
    merge(at >> 2, value << shift, mask << shift);
    if (mask > 0xFF) {
      if_(shift != 0, [&] { merge((at >> 2) + 1, value >> (32 - shift), mask >> (32 - shift)); });
    }
  }

  Words words_;
};

}  // namespace billow
