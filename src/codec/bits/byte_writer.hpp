#pragma once

/// Writing runs of bytes that start anywhere. Words at a run's ends may be shared with another
/// run, and are merged.

#include <functional>

#include "billow/billow.hpp"

namespace billow::codec {

/// Gives the four bytes of a run from `offset` on. Those past its end do not matter.
using WordAt = std::function<Val<u32>(const Val<u32>& offset)>;

/// The mask of a word's first `count` bytes, for a count of up to 4.
inline Val<u32> low_bytes(const Val<u32>& count) {
  return select(count >= 4, ~0U, (1 << (8 * count)) - 1);
}

/// Writes the word `index` of a run that covers the bytes from `begin` to `end`, and part of it.
void write_word(const Array<u32>& words, const Val<u32>& index, const Val<u32>& begin,
                const Val<u32>& end, const WordAt& word_at);

/// The whole workgroup writes a run of `count` bytes.
void write_together(const Array<u32>& words, const Val<u32>& begin, const Val<u32>& count,
                    const WordAt& word_at);

/// One lane writes a run, a byte at a time.
class ByteWriter {
 public:
  ByteWriter(const Array<u32>& words, const Val<u32>& begin)
      : words_(words), begin_(begin), at_(begin) {}

  void put(const Val<u32>& byte);
  /// Writes what `put` has held back.
  void finish();

 private:
  Array<u32> words_;
  Val<u32> begin_;
  Var<u32> at_;
  Var<u32> recent_;  ///< The last four bytes, the latest one highest.
  Var<u32> head_;    ///< The first word, if it is shared.
};

}  // namespace billow::codec
