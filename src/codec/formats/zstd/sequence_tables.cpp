#include "codec/formats/zstd/sequence_tables.hpp"

namespace billow::codec::zstd {
namespace {

/// Each of the long codes starts where the one before it ends, which is a multiple of its range.
constexpr auto long_meanings = [] {
  std::array<u32, long_literal_bits.size() + long_match_bits.size()> meanings{};
  auto meaning = meanings.begin();
  const auto add = [&](u32 baseline, std::span<const u32> long_bits) {
    for (const u32 bits : long_bits) {
      *meaning++ =
          baseline >> bits << FseEntry::value_high.first | bits << FseEntry::extra_bits.first;
      baseline += 1U << bits;
    }
  };
  add(plain_literal_codes, long_literal_bits);
  add(plain_match_codes, long_match_bits);
  return meanings;
}();

Val<u32> meaning_of(const Val<u32>& table, const Val<u32>& symbol) {
  const Val<bool> is_match = table == Table::match_lengths;
  const Val<u32> plain_codes = select(is_match, plain_match_codes, Val<u32>(plain_literal_codes));
  Var<u32> meaning = FseEntry::value_high.holding(symbol);
  if_(table == Table::offsets, [&] {
    meaning = FseEntry::value_high.holding(1) | FseEntry::extra_bits.holding(symbol);
  }).else_([&] {
    if_(symbol >= plain_codes, [&] {
      meaning =
          pick(long_meanings, symbol - plain_codes + value_if(is_match, long_literal_bits.size()));
    });
  });
  return meaning;
}

/// RFC 8878, 3.1.1.3.2.2, as shares of four bits each, with eight words for a table.
constexpr auto predefined_shares = [] {
  std::array<u32, 3 * 8> words{};
  const auto add = [&](Table table, std::initializer_list<int> probabilities) {
    u32 at = static_cast<u32>(table) * 64;
    for (const int probability : probabilities) {
      words.at(at / 8) |= static_cast<u32>(probability + 1) << (4 * (at % 8));
      ++at;
    }
  };
  add(Table::literal_lengths, {4, 3, 2, 2, 2, 2, 2, 2, 2, 2, 2, 2, 2, 1, 1,  1,  2,  2,
                               2, 2, 2, 2, 2, 2, 2, 3, 2, 1, 1, 1, 1, 1, -1, -1, -1, -1});
  add(Table::offsets,
      {1, 1, 1, 1, 1, 1, 2, 2, 2, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, -1, -1, -1, -1, -1});
  add(Table::match_lengths,
      {1, 4, 3, 2, 2, 2, 2, 2, 2, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1,  1,  1,  1,  1,  1,  1, 1,
       1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, -1, -1, -1, -1, -1, -1, -1});
  return words;
}();
constexpr std::array<u32, 3> predefined_logs{6, 5, 6};
constexpr std::array<u32, 3> predefined_symbols{36, 29, 53};

}  // namespace

/// Each table starts at a multiple of its largest size.
Val<u32> SequenceTables::first_entry(const Val<u32>& table) const {
  constexpr std::array<u32, 3> earlier_entries{0, 1024, 512};
  return pick(earlier_entries, table) * place_.owners + (place_.owner << pick(max_logs, table));
}

/// Passes over what the mode puts at `at`. RLE gives a log of zero, and its symbol is the
/// last of the `symbols`.
Val<Distribution> SequenceTables::read(const Words& words, const Val<u32>& at,
                                       const Val<u32>& table, const Val<u32>& mode) const {
  Var<Distribution> distribution =
      Val<Distribution>{{at, pick(predefined_logs, table), pick(predefined_symbols, table)}};
  if_(mode == Mode::rle, [&] {
    const Val<u32> symbol = bits_at(words, 8 * at) & 0xFF;
    distribution =
        Val<Distribution>{{at + 1, 0, select(symbol < pick(table_symbols, table), symbol + 1, 0)}};
  });
  if_(mode == Mode::described, [&] {
    distribution = fse_.read(words, at, pick(max_logs, table), pick(table_symbols, table));
  });
  return distribution;
}

void SequenceTables::build(const Val<Distribution>& distribution, const Val<u32>& table,
                           const Val<u32>& mode) const {
  if_(mode == Mode::predefined, [&] {
    for_(0, distribution.symbols, 8, [&](const Val<u32>& row) {
      const Val<u32> shares = pick(predefined_shares, 8 * table + (row >> 3));
      for (u32 step = 0; step < 8; ++step) {
        fse_.set_share(row + step, Field{4 * step, 4}.of(shares));
      }
    });
  });
  const Val<u32> first = first_entry(table);
  if_(mode == Mode::rle, [&] {
    place_.entries[first] =
        meaning_of(table, distribution.symbols - 1) | FseEntry::next_high.holding(first);
  }).else_([&] {
    fse_.build(distribution, place_.entries, first,
               [&](const Val<u32>& symbol) { return meaning_of(table, symbol); });
  });
}

Val<u32> SequenceTables::load(LaneSpan& span, const Val<Block>& block) {
  Var<u32> at = block.descriptions;
  Var<u32> table;
  logs_ = 0;
  while_([&] { return table < 3 && span.is_running(); },
         [&] {
           const Val<TableSource> source =
               select(table == Table::offsets, block.tables.offsets,
                      select(table == Table::match_lengths, block.tables.match_lengths,
                             block.tables.literal_lengths));
           const Words words = span.words_of(source);
           // In the block that it came from, a repeated table lies after that block's others.
           const Val<bool> is_own = mode_of(block.modes, table) != Mode::repeated;
           Var<Distribution> distribution =
               Val<Distribution>{{.end = select(is_own, at, source.at & ~in_context)}};
           for_(select(is_own, table, 0), table + 1, [&](const Val<u32>& passed) {
             distribution = read(words, distribution.end, passed, mode_of(source.detail, passed));
           });
           at = select(is_own, distribution.end, at);
           span.stop_if(distribution.symbols == 0 || at >= block.end, Stop::bad_table);
           span.then([&] { build(distribution, table, mode_of(source.detail, table)); });
           logs_ |= distribution.log << (8 * table);
           table += 1;
         });
  return at;
}

}  // namespace billow::codec::zstd
