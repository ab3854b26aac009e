#include "codec/zstd/fse.hpp"

#include "parallel/scan.hpp"
#include "parallel/search.hpp"

namespace billow::codec::zstd {
namespace {

/// The shares of a symbol with a probability of "less than one", and of one that never occurs.
constexpr u32 rare_share = 0;
constexpr u32 unused_share = 1;

}  // namespace

FseBuilder::FseBuilder()
    : shares_("shares", max_symbols),
      spread_through_("spread_through", max_symbols),
      next_numbers_("next_numbers", max_symbols),
      holders_("holders", max_symbols) {}

Val<Distribution> FseBuilder::read(const Words& words, const Val<u32>& at, const Val<u32>& max_log,
                                   const Val<u32>& allowed_symbols) const {
  BitReader bits(words, 8 * at);
  const Val<u32> log = 5 + bits.take(4);
  Var<u32> left = 1 << log;
  Var<u32> symbol;
  while_([&] { return left != 0 && symbol < allowed_symbols; },
         [&] {
           // Shares run up to `left + 1`, and the smallest of them take one bit less.
           const Val<u32> short_bits = log2_floor(left + 1);
           const Val<u32> short_shares = (2 << short_bits) - (left + 2);
           const Val<u32> low = low_bits(bits.peek(), short_bits);
           const Val<bool> is_short = low < short_shares;
           const Val<bool> is_high = !is_short && ((bits.peek() >> short_bits) & 1) != 0;
           const Val<u32> share = select(is_high, low + (1 << short_bits) - short_shares, low);
           bits.skip(short_bits + convert<u32>(!is_short));
           shares_[symbol] = share;
           symbol += 1;
           left -= select(share == rare_share, 1, share - 1);
           if_(share == unused_share, [&] {
             loop([&] {
               const Val<u32> more = bits.take(2);
               for_(symbol, symbol + more,
                    [&](const Val<u32>& unused) { shares_[unused] = unused_share; });
               symbol += more;
               break_if(more != 3 || symbol >= allowed_symbols);
             });
           });
         });
  return {{(bits.position() + 7) >> 3, log, select(left == 0 && log <= max_log, symbol, 0)}};
}

/// They take the last cells, from the end down. Returns how many there are.
Val<u32> FseBuilder::place_rare_symbols(const Val<Distribution>& distribution,
                                        const Array<u32>& cells, const Val<u32>& first) const {
  constexpr Field spread_cells{0, 16};
  constexpr Field rare_cells{16, 16};
  Var<u32> earlier;
  for_(0, distribution.symbols, workgroup_size(), [&](const Val<u32>& row) {
    const Val<u32> symbol = row + local_index();
    Var<u32> share = unused_share;
    if_(symbol < distribution.symbols, [&] { share = shares_[symbol]; });
    const parallel::Scanned<u32> scanned =
        parallel::workgroup_scan(select(share == rare_share, rare_cells.holding(1), share - 1));
    const Val<u32> through = earlier + scanned.inclusive;
    spread_through_[symbol] = spread_cells.of(through);
    next_numbers_[symbol] = max(share, 2) - 1;
    holders_[symbol] = 0;
    if_(share == rare_share,
        [&] { cells[first + (1 << distribution.log) - rare_cells.of(through)] = symbol; });
    earlier += scanned.total;
  });
  barrier();
  return rare_cells.of(earlier);
}

/// The other symbols take the cells in the order of a fixed stride, which skips the rare ones'.
void FseBuilder::spread(const Val<Distribution>& distribution, const Val<u32>& rare,
                        const Array<u32>& cells, const Val<u32>& first) const {
  const Val<u32> size = 1 << distribution.log;
  const Val<u32> stride = (size >> 1) + (size >> 3) + 3;
  Var<u32> earlier;
  for_(0, size, workgroup_size(), [&](const Val<u32>& row) {
    const Val<u32> state = ((row + local_index()) * stride) & (size - 1);
    const Val<bool> is_free = row + local_index() < size && state < size - rare;
    const parallel::Scanned<u32> scanned = parallel::workgroup_scan(convert<u32>(is_free));
    if_(is_free, [&] {
      cells[first + state] =
          parallel::partition_point(0, distribution.symbols, [&](const Val<u32>& symbol) {
            return spread_through_.unchecked(symbol) < earlier + scanned.inclusive;
          });
    });
    earlier += scanned.total;
  });
  barrier();
}

void FseBuilder::build(const Val<Distribution>& distribution, const Array<u32>& cells,
                       const Val<u32>& first, const ExtraBits& extra_bits) const {
  barrier();
  spread(distribution, place_rare_symbols(distribution, cells, first), cells, first);
  number_states(distribution, cells, first, extra_bits);
}

/// A symbol's states are numbered in order, from its probability up, 32 cells at a time.
void FseBuilder::number_states(const Val<Distribution>& distribution, const Array<u32>& cells,
                               const Val<u32>& first, const ExtraBits& extra_bits) const {
  const Val<u32> size = 1 << distribution.log;
  const Val<u32> lane = local_index() & 31;
  const Val<bool> takes_part = workgroup_size() == 32 || local_index() < 32;
  for_(0, size, 32, [&](const Val<u32>& row) {
    Ref<u32> cell = cells.unchecked(first + row + lane);
    const Val<u32> symbol = cell;
    atomic_or(holders_.unchecked(symbol), 1 << lane);
    barrier();
    const Val<u32> holders = holders_.unchecked(symbol);
    const Val<u32> number = next_numbers_.unchecked(symbol) + popcount(low_bits(holders, lane));
    const Val<u32> state_bits = distribution.log - log2_floor(number);
    barrier();
    if_(takes_part, [&] {
      cell = Cell::state_bits.holding(state_bits) | Cell::extra_bits.holding(extra_bits(symbol)) |
             Cell::symbol.holding(symbol) |
             Cell::next_high.holding((first + (number << state_bits) - size) >> state_bits);
      if_((holders >> lane) == 1, [&] {
        next_numbers_.unchecked(symbol) = number + 1;
        holders_.unchecked(symbol) = 0;
      });
    });
    barrier();
  });
}

}  // namespace billow::codec::zstd
