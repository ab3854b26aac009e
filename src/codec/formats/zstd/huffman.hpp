#pragma once

/// The prefix code of literals (RFC 8878, 4.2), as one lane holds it for itself.
///
/// The usual table, with an entry for each 11 bits, takes 4 KiB, and few lanes could have one. But
/// the code is canonical, with the longest codes lowest. So a code's length follows from how
/// many of the ten boundaries between lengths it has reached, and those fit five registers. Its
/// symbol is then found in a list of the symbols in the order of their codes, while the next code
/// is being read.

#include <vector>

#include "codec/entropy/fse.hpp"
#include "codec/formats/zstd/spec.hpp"

namespace billow::codec::zstd {

class HuffmanCode {
 public:
  /// The list of symbols, and a word for each weight.
  static constexpr u32 memory_words = 64 + 16;
  /// What `load` needs beside that, and leaves undefined.
  static constexpr u32 spare_words = 64;

  HuffmanCode(const LaneArray& memory, const LaneArray& spare);

  /// Reads the description at byte `at`. Returns the byte after it, or all ones if it is not valid.
  Val<u32> load(const Words& words, const Val<u32>& at);

  /// The length of the code at the top of `word`, and its symbol.
  Val<u32> length_of(const Val<u32>& word) const;
  Val<u32> symbol_of(const Val<u32>& word, const Val<u32>& length) const;

 private:
  Val<u32> read_weights(const Words& words, const Val<u32>& at, const Val<u32>& header) const;
  Val<u32> decode_weights(const Words& words, const Val<Distribution>& distribution,
                          const Val<u32>& end) const;
  void build(const Val<u32>& symbols, const Val<u32>& max_bits);

  LaneArray symbols_;  ///< In the order of their codes. Before that, the weights' FSE table.
  /// For each length, what to add to a code for its place in `symbols_`. Before that, a count for
  /// each weight.
  LaneArray biases_;
  LaneArray weights_;
  /// Each holds two boundaries, as `length_of` needs them.
  std::vector<Var<u32>> boundaries_;
};

}  // namespace billow::codec::zstd
