#pragma once

/// The header of a dynamic block (RFC 1951, 3.2.7). These parts of it need registers alone, so
/// that the decoder and the block finder can share them.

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

/// The symbols of the precode from here up are no lengths. This one repeats the last length, and
/// the two after it are runs of zeros.
inline constexpr u32 repeat_symbol = 16;

/// The code in which the code lengths are written.
class Precode {
 public:
  /// Reads the lengths that start at bit `position`.
  Precode(const Words& words, const Val<u32>& position, const Counts& counts);

  /// The same test as `is_complete`, at a fraction of the cost of making a `Precode`.
  static Val<bool> would_be_complete(const Words& words, const Val<u32>& position,
                                     const Counts& counts);

  Val<bool> is_complete() const;
  /// What `LengthReader` needs to know of the code at the bottom of `bits`. The code must be
  /// complete.
  Val<u32> decode(const Val<u32>& bits) const;

 private:
  std::array<Val<u32>, 3> planes_;  ///< Each bit of the lengths, with one bit a symbol.
};

/// One lane reads the lengths of both codes, as runs of symbols with the same length. The distance
/// symbols are numbered after the others.
class LengthReader {
 public:
  /// `decode` stands for `Precode::decode`.
  using Decode = std::function<Val<u32>(const Val<u32>& bits)>;

  LengthReader(const Words& words, const Val<u32>& position, Decode decode)
      : bits_(words, position), decode_(std::move(decode)) {}

  void read_run();
  Val<u32> position() const { return bits_.position(); }

  /// The symbols from `begin` up to `end` have this length. It is `repeat_symbol` if a run repeats
  /// a length before any has been given.
  Var<u32> begin;
  Var<u32> end;
  Var<u32> length = repeat_symbol;

 private:
  BitReader bits_;
  Decode decode_;
};

/// The code space is counted in codes of the greatest length.
inline constexpr u32 whole_code_space = 1U << max_code_bits;

/// A code must be complete, or as zlib allows: empty, or a lone code of one bit.
inline Val<bool> is_valid_code(const Val<u32>& space_taken, const Val<u32>& symbols) {
  return space_taken == whole_code_space || space_taken == 0 ||
         (space_taken == whole_code_space / 2 && symbols == 1);
}

}  // namespace billow::codec::deflate
