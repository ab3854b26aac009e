#include "codec/entropy/fse.hpp"

#include <algorithm>

namespace billow::codec {
namespace {

/// The shares of a symbol with a probability of "less than one", and of one that never occurs.
constexpr u32 rare_share = 0;
constexpr u32 unused_share = 1;

}  // namespace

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
           symbols_[symbol] = share;
           symbol += 1;
           left -= select(share == rare_share, 1, share - 1);
           if_(share == unused_share, [&] {
             loop([&] {
               const Val<u32> more = bits.take(2);
               for_(symbol, symbol + more,
                    [&](const Val<u32>& unused) { symbols_[unused] = unused_share; });
               symbol += more;
               break_if(more != 3 || symbol >= allowed_symbols);
             });
           });
         });
  return {{(bits.position() + 7) >> 3, log, select(left == 0 && log <= max_log, symbol, 0)}};
}

/// Rare symbols take the last entries, from the end down. The others take the rest in the order of
/// a fixed stride.
void FseBuilder::spread(const Val<Distribution>& distribution, const LaneArray& entries,
                        const Val<u32>& first) const {
  const Val<u32> size = 1 << distribution.log;
  Var<u32> ordinary = size;
  for_(0, distribution.symbols, [&](const Val<u32>& symbol) {
    if_(symbols_[symbol] == rare_share, [&] {
      ordinary -= 1;
      entries[first + ordinary] = symbol;
    });
  });
  constexpr u32 steps_per_trip = 4;
  const Val<u32> stride = (size >> 1) + (size >> 3) + 3;
  Var<u32> state;
  for_(0, distribution.symbols, [&](const Val<u32>& symbol) {
    Var<u32> left = sub_sat(symbols_[symbol], unused_share);
    while_([&] { return left != 0; },
           [&] {
             for (u32 step = 0; step < steps_per_trip; ++step) {
               const Val<bool> takes_it = left != 0 && state < ordinary;
               if_(takes_it, [&] { entries[first + state] = symbol; });
               state = select(left != 0, (state + stride) & (size - 1), state);
               left -= convert<u32>(takes_it);
             }
           });
  });
}

/// A symbol's states are numbered in order, from its probability up.
void FseBuilder::build(const Val<Distribution>& distribution, const LaneArray& entries,
                       const Val<u32>& first, const Meaning& meaning) const {
  constexpr Field number_field = FseEntry::next_high;
  constexpr u32 at_once = 8;
  spread(distribution, entries, first);
  for_(0, distribution.symbols, [&](const Val<u32>& symbol) {
    symbols_[symbol] = meaning(symbol) | number_field.holding(max(symbols_[symbol], 2) - 1);
  });

  const Val<u32> size = 1 << distribution.log;
  for_(first, first + size, at_once, [&](const Val<u32>& row) {
    std::vector<Val<u32>> symbols;
    std::vector<Val<u32>> claimed;
    symbols.reserve(at_once);
    for (u32 step = 0; step < at_once; ++step) {
      symbols.emplace_back(entries[row + step]);
    }
    // No other lane is here, but an atomic need not wait for the one before it.
    std::ranges::transform(symbols, std::back_inserter(claimed), [&](const Val<u32>& symbol) {
      return atomic_add(symbols_[symbol], number_field.holding(1));
    });
    for (u32 step = 0; step < at_once; ++step) {
      const Val<u32> number = number_field.of(claimed[step]);
      const Val<u32> state_bits = distribution.log - log2_floor(number);
      entries[row + step] =
          low_bits(claimed[step], number_field.first) | FseEntry::state_bits.holding(state_bits) |
          FseEntry::next_high.holding((first + (number << state_bits) - size) >> state_bits);
    }
  });
}

}  // namespace billow::codec
