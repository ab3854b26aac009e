#pragma once

#include "codec/lz/span.hpp"
#include "codec/zstd/frames.hpp"
#include "codec/zstd/fse.hpp"

namespace billow::codec::zstd {

/// The bounds of each table's distribution, in the order of `Table`.
inline constexpr std::array<u32, 3> max_logs{9, 8, 9};
inline constexpr std::array<u32, 3> table_symbols{36, 32, 53};

/// A block's three tables for sequences (RFC 8878, 3.1.1.3.2), in workgroup memory.
class SequenceTables {
 public:
  SequenceTables();

  /// All lanes build the tables in force for this block. Returns where its bit stream begins, and
  /// stops the span if a table is not valid.
  Val<u32> load(Span& span, const Val<Block>& block) const;

  /// The bits of the table's first state.
  Val<u32> log(Table table) const { return logs_[table]; }
  Val<u32> cell(Table table, const Val<u32>& state) const {
    return cells_.unchecked(first_cells.at(static_cast<u32>(table)) + state);
  }
  /// The cell that follows another, from bits at the top of `word`.
  Val<u32> cell_after(const Val<u32>& cell, const Val<u32>& word) const {
    return cells_.unchecked(Cell::next(cell, word));
  }
  /// The least value of the cell's symbol.
  Val<u32> baseline(Table table, const Val<u32>& cell) const;

 private:
  static constexpr std::array<u32, 3> first_cells{0, 1024, 512};

  Val<Distribution> read(const Words& words, const Val<u32>& at, const Val<u32>& table,
                         const Val<u32>& mode) const;
  Val<u32> extra_bits(const Val<u32>& table, const Val<u32>& symbol) const;

  FseBuilder fse_;
  SharedArray<u32> cells_;
  SharedArray<u32> logs_;
  SharedArray<u32> length_codes_;  ///< Those of literal lengths, and then those of match lengths.
};

}  // namespace billow::codec::zstd
