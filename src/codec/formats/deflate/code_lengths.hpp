#pragma once

/// The header of a dynamic block (RFC 1951, 3.2.7). One lane reads it, in registers alone, so that
/// the decoder and the block finder can share the code.

#include <array>

#include "codec/bits/bit_reader.hpp"
#include "codec/formats/deflate/spec.hpp"

namespace billow::codec::deflate {

/// The 14 bits after a dynamic block's type.
struct Counts {
  static constexpr u32 bits = 14;

  explicit Counts(const Val<u32>& word)
      : lengths(257 + Field{0, 5}.of(word)),
        distances(1 + Field{5, 5}.of(word)),
        precode(4 + Field{10, 4}.of(word)) {}
  Val<bool> are_valid() const { return lengths <= length_symbols && distances <= distance_symbols; }

  Val<u32> lengths;
  Val<u32> distances;
  Val<u32> precode;
};

/// A symbol of the precode, and the bits that it takes.
struct PrecodeEntry {
  static constexpr Field bits{0, 3};
  static constexpr Field symbol{3, 5};
};

/// The code in which the code lengths are written.
class Precode {
 public:
  /// Reads the lengths that start at bit `position`.
  Precode(const Words& words, const Val<u32>& position, const Counts& counts);

  /// The same test as `is_complete`, at a fraction of the cost of making a `Precode`.
  static Val<bool> would_be_complete(const Words& words, const Val<u32>& position,
                                     const Counts& counts);

  Val<bool> is_complete() const;
  /// The entry for the code at the bottom of `bits`. The code must be complete.
  Val<u32> decode(const Val<u32>& bits) const;

 private:
  std::array<Val<u32>, 3> planes_;  ///< Each bit of the lengths, with one bit a symbol.
};

/// How much of the code space a code's lengths take, out of `whole`.
class CodeSpace {
 public:
  static constexpr u32 whole = 1U << max_code_bits;

  void add(const Val<u32>& length, const Val<u32>& symbols);
  Val<bool> is_oversubscribed() const { return taken_ > whole; }
  /// Complete, or as zlib allows: empty, or a lone code of one bit.
  Val<bool> is_valid() const {
    return taken_ == whole || taken_ == 0 || (taken_ == whole / 2 && symbols_ == 1);
  }

 private:
  Var<u32> taken_;
  Var<u32> symbols_;
};

/// Reads the lengths of both codes, and returns whether they are valid. `decode` gives the
/// `PrecodeEntry` for some bits. `on_run(first, count, length)` gets each run of used symbols; the
/// distance symbols are numbered after the others.
Val<bool> read_code_lengths(
    BitReader& bits, const Counts& counts, const std::function<Val<u32>(const Val<u32>&)>& decode,
    const std::function<void(const Val<u32>&, const Val<u32>&, const Val<u32>&)>& on_run);

}  // namespace billow::codec::deflate
