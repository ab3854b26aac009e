#pragma once

/// The two prefix codes of a block, as tables in workgroup memory.

#include "codec/entropy/prefix_code.hpp"
#include "codec/formats/deflate/code_lengths.hpp"

namespace billow::codec::deflate {

/// An entry of a table: what a code means, and how many bits it and its extra bits take.
class Symbol {
 public:
  enum class Kind : u32 { literal, match, end, invalid };

  explicit Symbol(const Val<u32>& entry) : entry_(entry) {}
  static Val<u32> entry(const Val<Kind>& kind, const Val<u32>& code_bits,
                        const Val<u32>& extra_bits, const Val<u32>& base) {
    return all_bits_field.holding(code_bits + extra_bits) | code_bits_field.holding(code_bits) |
           kind_field.holding(convert<u32>(kind)) | base_field.holding(base);
  }

  Val<bool> is(Kind kind) const { return kind_field.of(entry_) == kind; }
  /// Whether it is a literal or a match.
  Val<bool> is_token() const { return kind_field.of(entry_) < Kind::end; }
  Val<u32> bits() const { return all_bits_field.of(entry_); }
  /// The literal, length or distance, given the bits that start with the code.
  Val<u32> value(const Val<u32>& word) const {
    return base_field.of(entry_) + (low_bits(word, bits()) >> code_bits_field.of(entry_));
  }

 private:
  static constexpr Field all_bits_field{0, 5};
  static constexpr Field code_bits_field{8, 5};
  static constexpr Field base_field{13, 17};
  static constexpr Field kind_field{30, 2};

  Val<u32> entry_;
};

/// Where a dynamic header ended, or went wrong.
BILLOW_STRUCT(HeaderEnd, (u32, position), (u32, is_valid));

class BlockCodes {
 public:
  BlockCodes();

  /// The whole workgroup reads the dynamic header at bit `position` and builds its codes, or
  /// builds the fixed codes and stays at that position.
  Val<HeaderEnd> load(const Val<bool>& is_fixed, const Words& words,
                      const Val<u32>& position) const;

  /// The symbol whose code is at the bottom of `word`.
  Symbol length_at(const Val<u32>& word) const { return decode(lengths_, word); }
  Symbol distance_at(const Val<u32>& word) const { return decode(distances_, word); }

 private:
  /// Only a code of one bit, or of none, leaves part of its space unused.
  static Symbol decode(const PrefixCode& code, const Val<u32>& word) {
    return Symbol(code.decode(word, Symbol::entry(Symbol::Kind::invalid, 1, 0, 0)));
  }
  Val<HeaderEnd> read_header(const Words& words, const Val<u32>& position) const;

  PrefixCode lengths_;
  PrefixCode distances_;
  SharedArray<u32> precode_;
  SharedArray<u32> code_lengths_;
  parallel::KeySort sort_;
};

}  // namespace billow::codec::deflate
