#pragma once

#include "codec/entropy/fse.hpp"
#include "codec/formats/zstd/lane_span.hpp"

namespace billow::codec::zstd {

/// A block's three tables for sequences (RFC 8878, 3.1.1.3.2), as one lane holds them.
class SequenceTables {
 public:
  static constexpr u32 entry_words = 512 + 512 + 256;

  /// Several lanes may keep their tables in one array, which saves an addition in each lookup.
  struct Place {
    LaneArray entries;
    u32 owners = 1;
    Val<u32> owner = 0;
  };

  /// `symbols` are for an `FseBuilder`.
  SequenceTables(const Place& place, const LaneArray& symbols) : fse_(symbols), place_(place) {}

  /// Builds the tables in force for this block. Returns where its bit stream begins, and stops the
  /// span if a table is not valid.
  Val<u32> load(LaneSpan& span, const Val<Block>& block);

  /// The bits of the table's first state.
  Val<u32> log(Table table) const { return Field{8 * static_cast<u32>(table), 8}.of(logs_); }
  Val<u32> entry(Table table, const Val<u32>& state) const {
    return place_.entries[first_entry(table) + state];
  }
  /// The entry that follows another, from bits at the top of `word`.
  Val<u32> entry_after(const Val<u32>& entry, const Val<u32>& word) const {
    return place_.entries[FseEntry::next(entry, word)];
  }

 private:
  Val<u32> first_entry(const Val<u32>& table) const;
  Val<Distribution> read(const Words& words, const Val<u32>& at, const Val<u32>& table,
                         const Val<u32>& mode) const;
  void build(const Val<Distribution>& distribution, const Val<u32>& table,
             const Val<u32>& mode) const;

  FseBuilder fse_;
  Place place_;
  Var<u32> logs_;  ///< A byte for each table.
};

}  // namespace billow::codec::zstd
