#pragma once

#include "codec/entropy/fse.hpp"
#include "codec/formats/zstd/spec.hpp"
#include "parallel/key_sort.hpp"

namespace billow::codec::zstd {

/// The prefix code of literals (RFC 8878, 4.2), in workgroup memory.
class HuffmanTable {
 public:
  /// A decoded literal, and the length of its code.
  struct Entry {
    Val<u32> literal;
    Val<u32> bits;
  };

  HuffmanTable();

  /// All lanes read the description at byte `at` and build the table. Returns the byte after the
  /// description, or `none` if it is not valid.
  Val<u32> load(const Words& words, const Val<u32>& at);

  /// Decodes the code at the top of `word`.
  Entry decode(const Val<u32>& word) const;

 private:
  Val<u32> read_weights(const Words& words, const Val<u32>& at, const Val<u32>& header) const;
  Val<u32> decode_weights(const Words& words, const Val<Distribution>& distribution,
                          const Val<u32>& end) const;
  void fill() const;

  FseBuilder fse_;
  parallel::KeySort sort_;
  SharedArray<u32> weight_entries_;
  SharedArray<u32> sorted_;
  SharedArray<u32> entry_pairs_;
  Array<u32> weights_;  ///< In the same memory, until that is filled.
  Var<u32> max_bits_;
};

}  // namespace billow::codec::zstd
