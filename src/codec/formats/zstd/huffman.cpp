#include "codec/formats/zstd/huffman.hpp"

#include "parallel/workgroup.hpp"

namespace billow::codec::zstd {
namespace {

using parallel::none;

constexpr u32 symbols = 256;

constexpr Field literal_field{0, 8};
constexpr Field bits_field{8, 8};

Val<u32> byte_at(const Words& words, const Val<u32>& at) {
  return (words(at >> 2) >> (8 * at)) & 0xFF;
}

}  // namespace

HuffmanTable::HuffmanTable()
    : fse_(1),
      sort_(symbols),
      weight_entries_("weight_entries", 1U << max_weight_log),
      sorted_("sorted", symbols),
      entry_pairs_("entry_pairs", 1U << (max_huffman_bits - 1)),
      weights_(entry_pairs_) {}

/// Two states take turns until the bits run out (RFC 8878, 4.2.1.2). Returns the number of weights.
Val<u32> HuffmanTable::decode_weights(const Words& words, const Val<Distribution>& distribution,
                                      const Val<u32>& end) const {
  const Val<u32> bottom = 8 * distribution.end;
  const Val<u32> top = backward_start(end, byte_at(words, end - 1));
  Var<u32> count;
  if_(top >= bottom + 2 * distribution.log, [&] {
    Var<u32> position = top - 2 * distribution.log;
    Var<u32> entry =
        weight_entries_[low_bits(bits_at(words, position + distribution.log), distribution.log)];
    Var<u32> other = weight_entries_[low_bits(bits_at(words, position), distribution.log)];
    loop([&] {
      weights_[count] = FseEntry::value_high.of(entry);
      count += 1;
      break_if(position - bottom < FseEntry::state_bits.of(entry) || count == symbols);
      const Val<u32> bits = FseEntry::state_bits.of(entry);
      position -= bits;
      const Val<u32> next =
          weight_entries_[FseEntry::next(entry, bits_at(words, position) << (32 - bits))];
      entry = other;
      other = next;
    });
    weights_[count] = FseEntry::value_high.of(other);
    count += 1;
  });
  return select(count < symbols, count, 0);
}

/// Returns the number of weights that are given, which is zero if they cannot be read.
Val<u32> HuffmanTable::read_weights(const Words& words, const Val<u32>& at,
                                    const Val<u32>& header) const {
  Var<u32> count;
  if_(header >= direct_weights, [&] {
    count = header - (direct_weights - 1);
    parallel::share_out(0, count, [&](const Val<u32>& symbol) {
      weights_[symbol] = (byte_at(words, at + (symbol >> 1)) >> (4 * (~symbol & 1))) & 15;
    });
  }).else_([&] {
    count = parallel::on_one_lane<u32>([&] {
      const Val<Distribution> distribution =
          fse_.read(words, at, max_weight_log, max_huffman_bits + 2);
      Var<u32> decoded;
      if_(distribution.symbols != 0, [&] {
        fse_.build(distribution, weight_entries_, 0,
                   [](const Val<u32>& weight) { return FseEntry::value_high.holding(weight); });
        decoded = decode_weights(words, distribution, at + header);
      });
      return Val<u32>(decoded);
    });
  });
  barrier();
  return count;
}

/// Lighter symbols come first, and each has `1 << (weight - 1)` entries.
void HuffmanTable::fill() const {
  Var<u32> begin;
  for_(1, max_bits_ + 1, [&](const Val<u32>& weight) {
    const Val<u32> entries = sort_.count(weight) << (weight - 1);
    const Val<u32> first_rank = sort_.first_rank(weight);
    const auto entry = [&](const Val<u32>& number) {
      return sorted_.unchecked(first_rank + (number >> (weight - 1))) |
             bits_field.holding(max_bits_ + 1 - weight);
    };
    parallel::share_out(0, entries >> 1, [&](const Val<u32>& pair) {
      entry_pairs_.unchecked((begin >> 1) + pair) = entry(2 * pair) | entry(2 * pair + 1) << 16;
    });
    begin += entries;
  });
  barrier();
}

Val<u32> HuffmanTable::load(const Words& words, const Val<u32>& at) {
  const Val<u32> header = byte_at(words, at);
  const Val<u32> count = read_weights(words, at + 1, header);
  Var<u32> own;
  parallel::share_out(0, count,
                      [&](const Val<u32>& symbol) { own += (1 << weights_[symbol]) >> 1; });
  // The last symbol's weight is what makes the total a power of two.
  const Val<u32> total = workgroup_scan(own).total;
  max_bits_ = 32 - clz(total);
  const Val<u32> rest = (1 << max_bits_) - total;
  Var<u32> end = none;
  if_(total != 0 && max_bits_ <= max_huffman_bits && popcount(rest) == 1, [&] {
    const auto weight_of = [&](const Val<u32>& symbol) {
      return select(symbol == count, 1 + log2_floor(rest), weights_[min(symbol, count - 1)]);
    };
    sort_.sort(count + 1, weight_of,
               [&](const Val<u32>& rank, const Val<u32>& symbol, const Val<u32>&) {
                 sorted_[rank] = symbol;
               });
    if_(workgroup_any(sort_.count(1) != 0), [&] {
      fill();
      end = at + 1 + select(header >= direct_weights, (count + 1) >> 1, header);
    });
  });
  return end;
}

HuffmanTable::Entry HuffmanTable::decode(const Val<u32>& word) const {
  const Val<u32> index = word >> (32 - max_bits_);
  const Val<u32> entry = entry_pairs_.unchecked(index >> 1) >> (index << 4);
  return {literal_field.of(entry), bits_field.of(entry)};
}

}  // namespace billow::codec::zstd
