#pragma once

#include <string>

#include "parallel/key_sort.hpp"

namespace billow::codec {

/// A canonical prefix code (RFC 1951, 3.2.2), as tables in workgroup memory. A short code takes one
/// lookup. The few longer ones are found in a list of the symbols in the order of their codes.
class PrefixCode {
 public:
  static constexpr u32 max_bits = 15;

  /// What decoding should give for a symbol whose code has this length. It is never zero.
  using Meaning = std::function<Val<u32>(const Val<u32>& symbol, const Val<u32>& length)>;

  /// Codes of up to `table_bits` count as short.
  PrefixCode(const std::string& name, u32 max_symbols, u32 table_bits);

  /// The whole workgroup builds the tables. They mean nothing if the lengths are oversubscribed.
  void build(const parallel::KeySort& sort, const Val<u32>& symbols,
             const parallel::KeySort::KeyOf& length_of, const Meaning& meaning) const;
  /// The code space that the lengths take, in codes of `max_bits`, and the symbols that have one.
  Val<u32> space_taken() const { return ranges_[max_bits].end; }
  Val<u32> symbols() const {
    return ranges_[max_bits].first_rank + (space_taken() - ranges_[max_bits].begin);
  }

  /// The meaning of the code at the bottom of `word`, or `unused` if no symbol has that code.
  Val<u32> decode(const Val<u32>& word, const Val<u32>& unused) const;

 private:
  /// Codes are aligned to the top of `max_bits`, and those of one length run from `begin` to `end`.
  BILLOW_STRUCT(Range, (u32, begin), (u32, end), (u32, first_rank));

  Val<u32> entry_in(const Val<Range>& range, const Val<u32>& length, const Val<u32>& code) const;

  u32 table_bits_;
  SharedArray<u32> table_;  ///< Zero where the code is longer.
  SharedArray<u32> sorted_;
  SharedArray<Range> ranges_;
};

}  // namespace billow::codec
