#pragma once

/// Encoding by finite state entropy (RFC 8878, 4.1), with tables that are fitted to some counts.
///
/// A state runs from the table's size up to twice that. To encode a symbol, the state's low bits
/// are written, and what is left of it picks one of the symbol's cells as the next state. A
/// symbol's rule holds what both steps need.

#include "codec/bits/bit_writer.hpp"

namespace billow::codec {

/// A few tables in workgroup memory.
class FseEncoder {
 public:
  /// The counts of table `t` start at `t * max_symbols`.
  static constexpr u32 max_symbols = 64;
  static constexpr u32 min_log = 5;

  FseEncoder(u32 tables, u32 max_log);

  /// All lanes build a table for `total` symbols, at most 16,384, with a log of at most `max_log`.
  /// If they are all the same, its log is zero, and it writes no bits. It ends with a barrier.
  void build(const Val<u32>& table, const Array<u32>& counts, const Val<u32>& total,
             const Val<u32>& max_log) const;

  Val<u32> log(const Val<u32>& table) const { return logs_[table]; }
  /// One lane writes the description of a table whose log is not zero (RFC 8878, 4.1.1).
  void describe(const Val<u32>& table, BitWriter& writer) const;

  Val<u32> rule(const Val<u32>& table, const Val<u32>& symbol) const {
    return rules_.unchecked(table * max_symbols + symbol);
  }
  /// The state of the symbol's first cell, from which a decoder reads the most bits.
  Val<u32> first_state(const Val<u32>& table, const Val<u32>& symbol) const;
  Val<u32> next_state(const Val<u32>& state, const Val<u32>& rule) const;
  /// The bits that are written on the way there.
  static Val<BitCode> bits_between(const Val<u32>& state, const Val<u32>& rule);
  /// The last state, which is the decoder's first.
  Val<BitCode> last_bits(const Val<u32>& table, const Val<u32>& state) const;

 private:
  Val<u32> first_cell(const Val<u32>& table, const Val<u32>& symbol) const {
    return first_cells_[table * (max_symbols + 1) + symbol];
  }
  Val<u32> cells_of(const Val<u32>& table, const Val<u32>& symbol) const {
    return first_cell(table, symbol + 1) - first_cell(table, symbol);
  }
  void share_cells(const Val<u32>& table, const Array<u32>& counts, const Val<u32>& total,
                   const Val<u32>& max_log) const;

  u32 max_log_;
  SharedArray<u32> logs_;
  SharedArray<u32> first_cells_;  ///< For each symbol, the cells of those before it.
  SharedArray<u32> rules_;
  SharedArray<u16> states_;  ///< For each symbol in turn, those of its cells, in rising order.
};

}  // namespace billow::codec
