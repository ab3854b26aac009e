#include "codec/zstd/sequence_tables.hpp"

#include <algorithm>

#include "parallel/workgroup.hpp"

namespace billow::codec::zstd {
namespace {

constexpr Field baseline_field{0, 24};
constexpr Field extra_bits_field{24, 8};

constexpr u32 first_match_code = table_symbols[0];

/// RFC 8878, 3.1.1.3.2.1.1: each code starts where the one before it ends.
constexpr auto length_codes = [] {
  constexpr std::array<u32, 20> long_literal_bits{1, 1, 1, 1,  2,  2,  3,  3,  4,  6,
                                                  7, 8, 9, 10, 11, 12, 13, 14, 15, 16};
  constexpr std::array<u32, 21> long_match_bits{1, 1, 1, 1,  2,  2,  3,  3,  4,  4, 5,
                                                7, 8, 9, 10, 11, 12, 13, 14, 15, 16};
  std::array<u32, table_symbols[0] + table_symbols[2]> codes{};
  auto code = codes.begin();
  const auto add = [&](u32 baseline, u32 plain_codes, std::span<const u32> long_bits) {
    for (u32 symbol = 0; symbol < plain_codes + long_bits.size(); ++symbol) {
      const u32 bits = symbol < plain_codes ? 0 : long_bits[symbol - plain_codes];
      *code++ = baseline | bits << extra_bits_field.first;
      baseline += 1U << bits;
    }
  };
  add(0, 16, long_literal_bits);
  add(3, 32, long_match_bits);
  return codes;
}();

/// RFC 8878, 3.1.1.3.2.2, as shares of four bits each, with eight words for a table.
constexpr auto predefined_shares = [] {
  std::array<u32, 3 * 8> words{};
  const auto add = [&](Table table, std::initializer_list<int> probabilities) {
    u32 at = static_cast<u32>(table) * FseBuilder::max_symbols;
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

SequenceTables::SequenceTables()
    : cells_("cells", first_cells[1] + (1U << max_logs[1])),
      logs_("logs", 3),
      length_codes_("length_codes", length_codes.size()) {
  parallel::share_out(0, length_codes.size(), [&](const Val<u32>& code) {
    length_codes_[code] = pick(length_codes, code);
  });
  barrier();
}

Val<u32> SequenceTables::baseline(Table table, const Val<u32>& cell) const {
  const Val<u32> symbol = Cell::symbol.of(cell);
  return table == Table::offsets
             ? 1 << symbol
             : baseline_field.of(length_codes_.unchecked(
                   symbol + (table == Table::match_lengths ? first_match_code : 0)));
}

Val<u32> SequenceTables::extra_bits(const Val<u32>& table, const Val<u32>& symbol) const {
  return select(table == Table::offsets, symbol,
                extra_bits_field.of(length_codes_.unchecked(
                    symbol + flag_if(table == Table::match_lengths, first_match_code))));
}

/// One lane passes over what the mode puts at `at`. RLE gives a log of zero, and its symbol is the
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

Val<u32> SequenceTables::load(Span& span, const Val<Block>& block) const {
  Var<u32> at = block.descriptions;
  Var<u32> table;
  while_([&] { return table < 3 && span.is_running(); },
         [&] {
           const Val<TableSource> source =
               select(table == Table::offsets, block.tables.offsets,
                      select(table == Table::match_lengths, block.tables.match_lengths,
                             block.tables.literal_lengths));
           const Val<bool> is_own = mode_of(block.modes, table) != Mode::repeated;
           const Val<Distribution> distribution = parallel::on_one_lane<Distribution>([&] {
             // In the block that it came from, a repeated table lies after that block's others.
             const Words words = [&](const Val<u32>& index) {
               return span.description_word(source, index);
             };
             Var<Distribution> last =
                 Val<Distribution>{{.end = select(is_own, at, source.at & ~in_context)}};
             for_(select(is_own, table, 0), table + 1, [&](const Val<u32>& passed) {
               last = read(words, last.end, passed, mode_of(source.detail, passed));
             });
             logs_[table] = last.log;
             return Val<Distribution>(last);
           });
           at = select(is_own, distribution.end, at);
           span.stop_if(distribution.symbols == 0 || at >= block.end, Stop::bad_table);
           if_(mode_of(source.detail, table) == Mode::predefined, [&] {
             parallel::share_out(0, FseBuilder::max_symbols, [&](const Val<u32>& symbol) {
               fse_.set_share(
                   symbol,
                   (pick(predefined_shares, 8 * table + (symbol >> 3)) >> (4 * symbol)) & 15);
             });
           });
           const Val<u32> first = pick(first_cells, table);
           if_(span.is_running() && distribution.log != 0, [&] {
             fse_.build(distribution, cells_, first,
                        [&](const Val<u32>& symbol) { return extra_bits(table, symbol); });
           });
           if_(span.is_running() && distribution.log == 0 && local_index() == 0, [&] {
             cells_[first] = Cell::symbol.holding(distribution.symbols - 1) |
                             Cell::next_high.holding(first) |
                             Cell::extra_bits.holding(extra_bits(table, distribution.symbols - 1));
           });
           table += 1;
         });
  barrier();
  return at;
}

}  // namespace billow::codec::zstd
