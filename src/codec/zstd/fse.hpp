#pragma once

/// Finite state entropy tables (RFC 8878, 4.1), built by a workgroup of 32 or more.

#include "codec/bits/bit_reader.hpp"

namespace billow::codec::zstd {

/// One state of a table. The sum of three cells has the sums of their two counts of bits.
struct Cell {
  static constexpr Field state_bits{0, 5};
  static constexpr Field extra_bits{5, 7};  ///< Of its symbol.
  static constexpr Field symbol{12, 6};
  static constexpr Field next_high{20, 12};  ///< The index of the next cell, but for its low bits.

  /// The index of the next cell, from bits at the top of `word`.
  static Val<u32> next(const Val<u32>& cell, const Val<u32>& word) {
    return funnel_shl(word, next_high.of(cell), cell);
  }
};

/// A distribution that has been read: where its description ends, and its accuracy. If it is not
/// valid, `symbols` is zero.
BILLOW_STRUCT(Distribution, (u32, end), (u32, log), (u32, symbols));

class FseBuilder {
 public:
  using ExtraBits = std::function<Val<u32>(const Val<u32>& symbol)>;

  static constexpr u32 max_symbols = 64;

  FseBuilder();

  /// One lane reads the description at byte `at`, in place of any earlier one.
  Val<Distribution> read(const Words& words, const Val<u32>& at, const Val<u32>& max_log,
                         const Val<u32>& allowed_symbols) const;
  /// Or a symbol's share is given as a description has it: its probability plus one.
  void set_share(const Val<u32>& symbol, const Val<u32>& share) const { shares_[symbol] = share; }

  /// All lanes build the table of a valid distribution, from `cells[first]` on, which is a multiple
  /// of its size. It starts and ends with a barrier.
  void build(const Val<Distribution>& distribution, const Array<u32>& cells, const Val<u32>& first,
             const ExtraBits& extra_bits) const;

 private:
  Val<u32> place_rare_symbols(const Val<Distribution>& distribution, const Array<u32>& cells,
                              const Val<u32>& first) const;
  void spread(const Val<Distribution>& distribution, const Val<u32>& rare, const Array<u32>& cells,
              const Val<u32>& first) const;
  void number_states(const Val<Distribution>& distribution, const Array<u32>& cells,
                     const Val<u32>& first, const ExtraBits& extra_bits) const;

  SharedArray<u32> shares_;
  SharedArray<u32> spread_through_;  ///< The cells that are spread for the symbols up to this one.
  SharedArray<u32> next_numbers_;
  SharedArray<u32> holders_;  ///< For each symbol, the lanes whose cell has it.
};

/// The bit just above the data of a stream that is read backwards, or zero if its last byte has no
/// mark (RFC 8878, 4.1).
inline Val<u32> backward_start(const Val<u32>& end, const Val<u32>& last_byte) {
  return select(last_byte == 0, 0, 8 * (end - 1) + log2_floor(last_byte));
}

}  // namespace billow::codec::zstd
