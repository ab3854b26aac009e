#include "codec/entropy/fse_encoder.hpp"

#include "codec/bits/field.hpp"
#include "parallel/search.hpp"
#include "parallel/workgroup.hpp"

namespace billow::codec {
namespace {

using parallel::share_out;

/// The fields of the sum of a state and a rule. The second is an index into the states, to which
/// the state's remaining bits are added; it is biased so as not to be negative.
constexpr Field bits_to_write{10, 5};
constexpr Field cell_base{16, 16};
constexpr u32 cell_bias = 512;

}  // namespace

FseEncoder::FseEncoder(u32 tables, u32 max_log)
    : max_log_(max_log),
      logs_("fse_logs", tables),
      first_cells_("fse_first_cells", tables * (max_symbols + 1)),
      rules_("fse_rules", tables * max_symbols),
      states_("fse_states", tables << max_log) {}

/// Each symbol that occurs gets one cell. The rest are shared by what each deserves beyond that.
void FseEncoder::share_cells(const Val<u32>& table, const Array<u32>& counts, const Val<u32>& total,
                             const Val<u32>& max_log) const {
  const auto count_of = [&](const Val<u32>& symbol) -> Val<u32> {
    return counts.unchecked(table * max_symbols + symbol);
  };
  share_out(0, max_symbols + 1, [&](const Val<u32>& symbol) {
    Var<u32> used;
    for_(0, max_symbols, [&](const Val<u32>& other) { used += min(count_of(other), 1); });
    const Val<u32> worthwhile_log = clamp(sub_sat(log2_floor(total), 2), min_log, max_log);
    const Val<u32> log = select(used == 1, 0, max(worthwhile_log, log2_floor(used) + 1));
    Var<u32> used_before;
    Var<u32> claims_before;
    Var<u32> claims;
    for_(0, max_symbols, [&](const Val<u32>& other) {
      const Val<u32> claim = sub_sat(count_of(other) << log, total);
      claims += claim;
      claims_before += select(other < symbol, claim, 0);
      used_before += convert<u32>(other < symbol && count_of(other) != 0);
    });
    first_cells_[table * (max_symbols + 1) + symbol] =
        used_before + claims_before * ((1 << log) - used) / max(claims, 1);
    if_(symbol == 0, [&] { logs_[table] = log; });
  });
  barrier();
}

void FseEncoder::build(const Val<u32>& table, const Array<u32>& counts, const Val<u32>& total,
                       const Val<u32>& max_log) const {
  share_cells(table, counts, total, max_log);
  const Val<u32> size = 1 << log(table);
  share_out(0, max_symbols, [&](const Val<u32>& symbol) {
    const Val<u32> cells = max(cells_of(table, symbol), 1);
    // A state below `cells << most_bits` writes one bit fewer.
    const Val<u32> most_bits = log(table) - log2_floor(cells);
    const Val<u32> base = (table << max_log_) + first_cell(table, symbol) - cells + cell_bias;
    rules_[table * max_symbols + symbol] =
        cell_base.holding(base) + bits_to_write.holding(most_bits) - (cells << most_bits);
  });
  const auto position_of = [&](const Val<u32>& cell) {
    return (cell * ((size >> 1) + (size >> 3) + 3)) & (size - 1);
  };
  share_out(0, size, [&](const Val<u32>& cell) {
    const Val<u32> next_symbol = parallel::partition_point(
        0, max_symbols, [&](const Val<u32>& symbol) { return first_cell(table, symbol) <= cell; });
    const Val<u32> first = first_cell(table, next_symbol - 1);
    const Val<u32> position = position_of(cell);
    Var<u32> rank;
    for_(first, first_cell(table, next_symbol),
         [&](const Val<u32>& other) { rank += convert<u32>(position_of(other) < position); });
    states_[(table << max_log_) + first + rank] = convert<u16>(size + position);
  });
  barrier();
}

void FseEncoder::describe(const Val<u32>& table, BitWriter& writer) const {
  writer.put(log(table) - min_log, 4);
  Var<u32> remaining = (1 << log(table)) + 1;
  Var<u32> symbol;
  while_([&] { return remaining > 1; },
         [&] {
           const Val<u32> cells = cells_of(table, symbol);
           const Val<u32> short_bits = log2_floor(remaining);
           const Val<u32> short_values = (2 << short_bits) - 1 - remaining;
           const Val<u32> value = cells + 1;
           writer.put(value + select((value >> short_bits) != 0, short_values, 0),
                      short_bits + convert<u32>(value >= short_values));
           remaining -= cells;
           symbol += 1;
           if_(cells == 0, [&] {
             Var<u32> zeros;
             while_([&] { return cells_of(table, symbol) == 0; },
                    [&] {
                      symbol += 1;
                      zeros += 1;
                    });
             for_(0, zeros + 1, 3,
                  [&](const Val<u32>& told) { writer.put(min(zeros - told, 3), 2); });
           });
         });
}

Val<u32> FseEncoder::first_state(const Val<u32>& table, const Val<u32>& symbol) const {
  return convert<u32>(states_[(table << max_log_) + first_cell(table, symbol)]);
}

Val<u32> FseEncoder::next_state(const Val<u32>& state, const Val<u32>& rule) const {
  // A shift takes its count modulo 32, and no state changes the rule's upper field.
  const Val<u32> rest = state >> ((state + rule) >> bits_to_write.first);
  return convert<u32>(states_.unchecked(rest + (cell_base.of(rule + cell_bias) - cell_bias)));
}

Val<BitCode> FseEncoder::bits_between(const Val<u32>& state, const Val<u32>& rule) {
  const Val<u32> bits = bits_to_write.of(state + rule);
  return {{low_bits(state, bits), bits}};
}

Val<BitCode> FseEncoder::last_bits(const Val<u32>& table, const Val<u32>& state) const {
  return {{low_bits(state, log(table)), log(table)}};
}

}  // namespace billow::codec
