/// Package-merge has a list for each length, from the longest. Each is the leaves, which are the
/// symbols by rising count, merged with packages: the sums of pairs from the list before. The best
/// code takes the first 2n - 2 items of the last list, and whatever those packages were made of. A
/// symbol's length is the number of lists from which it is taken.

#include "codec/entropy/code_builder.hpp"

#include "codec/bits/field.hpp"
#include "parallel/search.hpp"
#include "parallel/workgroup.hpp"

namespace billow::codec {
namespace {

using parallel::partition_point;
using parallel::share_out;

constexpr u32 symbol_bits = 9;
constexpr u32 longest_code = 15;

}  // namespace

LengthFinder::LengthFinder(u32 max_symbols, u32 max_bits)
    : words_per_level_((2 * max_symbols / 32) + 1),
      sorted_("sorted", max_symbols),
      packages_("packages", max_symbols),
      merged_("merged", 2 * max_symbols),
      is_leaf_("is_leaf", max_bits * words_per_level_),
      chosen_("chosen", max_bits) {}

Val<u32> LengthFinder::sort(const Array<u32>& counts, const Alphabet& alphabet) const {
  const auto count_of = [&](const Val<u32>& symbol) -> Val<u32> {
    return counts[alphabet.first + symbol];
  };
  Var<u32> own_used;
  share_out(0, alphabet.symbols,
            [&](const Val<u32>& symbol) { own_used += min(count_of(symbol), 1); });
  const Val<u32> used = workgroup_scan(own_used).total;

  const Array<u32>& keys = merged_;
  share_out(0, alphabet.symbols, [&](const Val<u32>& symbol) {
    const Val<bool> makes_two =
        select(symbol == 0, used < 2, symbol == 1 && used == min(count_of(0), 1));
    const Val<u32> count = max(count_of(symbol), convert<u32>(makes_two));
    keys[symbol] = select(count == 0, parallel::none, count << symbol_bits | symbol);
  });
  barrier();
  share_out(0, alphabet.symbols, [&](const Val<u32>& symbol) {
    const Val<u32> key = keys[symbol];
    if_(key != parallel::none, [&] {
      Var<u32> rank;
      for_(0, alphabet.symbols,
           [&](const Val<u32>& other) { rank += convert<u32>(keys.unchecked(other) < key); });
      sorted_[rank] = key;
    });
  });
  return max(used, 2);
}

void LengthFinder::merge_levels(const Val<u32>& leaves, u32 max_bits) const {
  const auto weight = [&](const Val<u32>& leaf) { return sorted_.unchecked(leaf) >> symbol_bits; };
  share_out(0, max_bits * words_per_level_, [&](const Val<u32>& word) { is_leaf_[word] = 0; });
  barrier();
  Var<u32> packages;
  Var<u32> level;
  while_([&] { return level < max_bits; },
         [&] {
           share_out(0, leaves, [&](const Val<u32>& leaf) {
             const Val<u32> own = weight(leaf);
             const Val<u32> place = leaf + partition_point(0, packages, [&](const Val<u32>& other) {
                                      return packages_.unchecked(other) < own;
                                    });
             merged_[place] = own;
             atomic_or(is_leaf_[level * words_per_level_ + (place >> 5)], 1 << place);
           });
           share_out(0, packages, [&](const Val<u32>& package) {
             const Val<u32> own = packages_[package];
             const Val<u32> lighter_leaves = partition_point(
                 0, leaves, [&](const Val<u32>& leaf) { return weight(leaf) <= own; });
             merged_[package + lighter_leaves] = own;
           });
           barrier();
           packages = (leaves + packages) >> 1;
           share_out(0, packages, [&](const Val<u32>& package) {
             packages_[package] = merged_[2 * package] + merged_[2 * package + 1];
           });
           barrier();
           level += 1;
         });
}

void LengthFinder::count_chosen_leaves(const Val<u32>& leaves, u32 max_bits) const {
  if_(local_index() == 0, [&] {
    Var<u32> items = 2 * leaves - 2;
    for_(0, max_bits, [&](const Val<u32>& from_last) {
      const Val<u32> first = (max_bits - 1 - from_last) * words_per_level_;
      Var<u32> chosen = popcount(low_bits(is_leaf_[first + (items >> 5)], items & 31));
      for_(0, items >> 5,
           [&](const Val<u32>& word) { chosen += popcount(is_leaf_[first + word]); });
      chosen_[from_last] = chosen;
      items = 2 * (items - chosen);
    });
  });
  barrier();
}

void LengthFinder::find(const Array<u32>& counts, const Alphabet& alphabet, u32 max_bits,
                        const Array<u32>& lengths) const {
  share_out(0, alphabet.symbols,
            [&](const Val<u32>& symbol) { lengths[alphabet.first + symbol] = 0; });
  const Val<u32> leaves = sort(counts, alphabet);
  merge_levels(leaves, max_bits);
  count_chosen_leaves(leaves, max_bits);
  share_out(0, leaves, [&](const Val<u32>& leaf) {
    Var<u32> length;
    for_(0, max_bits,
         [&](const Val<u32>& level) { length += convert<u32>(leaf < chosen_[level]); });
    lengths[alphabet.first + low_bits(sorted_[leaf], symbol_bits)] = length;
  });
  barrier();
}

void assign_codes(const Array<u32>& lengths, const Alphabet& alphabet, CodeOrder order,
                  const Array<u32>& codes) {
  share_out(0, alphabet.symbols, [&](const Val<u32>& symbol) {
    const Val<u32> length = lengths[alphabet.first + symbol];
    // A code is the part of all bit strings that the codes before it have taken.
    Var<u32> taken;
    if_(length != 0, [&] {
      for_(0, alphabet.symbols, [&](const Val<u32>& other) {
        const Val<u32> its_length = lengths.unchecked(alphabet.first + other);
        const Val<bool> is_earlier =
            select(its_length == length, other < symbol,
                   order == CodeOrder::zstd ? its_length > length
                                            : its_length != 0 && its_length < length);
        taken += select(is_earlier, (1U << longest_code) >> its_length, 0);
      });
    });
    const Val<u32> code = order == CodeOrder::zstd ? taken >> (longest_code - length)
                                                   : reverse_bits(taken) >> (32 - longest_code);
    codes[alphabet.first + symbol] = code << 4 | length;
  });
  barrier();
}

}  // namespace billow::codec
