#include "codec/formats/zstd/huffman.hpp"

namespace billow::codec::zstd {
namespace {

constexpr u32 max_symbols = 256;
constexpr u32 weight_values = 16;
static_assert(FseBuilder::memory_words <= HuffmanCode::spare_words);

/// The longest codes come in pairs, so this many bits tell which side of a boundary a code is on.
constexpr u32 boundary_bits = max_huffman_bits - 1;
/// A register has a boundary in each half, subtracted from this. Adding the top bits of a code then
/// sets this bit of the half unless the code is below the boundary.
constexpr u32 half_bias = 1U << boundary_bits;
constexpr u32 both_halves = 0x00010001;

Val<u32> byte_at(const Words& words, const Val<u32>& at) {
  return (words(at >> 2) >> (8 * at)) & 0xFF;
}

}  // namespace

HuffmanCode::HuffmanCode(const LaneArray& memory, const LaneArray& spare)
    : symbols_(memory),
      biases_(memory.after(max_symbols / 4)),
      weights_(spare),
      boundaries_(boundary_bits / 2) {}

/// Two states take turns until the bits run out (RFC 8878, 4.2.1.2). Returns the number of weights.
Val<u32> HuffmanCode::decode_weights(const Words& words, const Val<Distribution>& distribution,
                                     const Val<u32>& end) const {
  const LaneArray& entries = symbols_;
  const Val<u32> bottom = 8 * distribution.end;
  const Val<u32> top = backward_start(end, byte_at(words, end - 1));
  Var<u32> count;
  if_(top >= bottom + 2 * distribution.log, [&] {
    Var<u32> position = top - 2 * distribution.log;
    Var<u32> entry =
        entries[low_bits(bits_at(words, position + distribution.log), distribution.log)];
    Var<u32> other = entries[low_bits(bits_at(words, position), distribution.log)];
    loop([&] {
      weights_.store8(count, FseEntry::value_high.of(entry));
      count += 1;
      const Val<u32> bits = FseEntry::state_bits.of(entry);
      break_if(position - bottom < bits || count == max_symbols - 1);
      position -= bits;
      const Val<u32> next = entries[FseEntry::next(entry, bits_at(words, position) << (32 - bits))];
      entry = other;
      other = next;
    });
    weights_.store8(count, FseEntry::value_high.of(other));
    count += 1;
  });
  return select(count < max_symbols, count, 0);
}

/// Returns the number of weights that are given, which is zero if they cannot be read.
Val<u32> HuffmanCode::read_weights(const Words& words, const Val<u32>& at,
                                   const Val<u32>& header) const {
  Var<u32> count;
  if_(header >= direct_weights, [&] {
    count = header - (direct_weights - 1);
    for_(0, count, [&](const Val<u32>& symbol) {
      weights_.store8(symbol, (byte_at(words, at + (symbol >> 1)) >> (4 * (~symbol & 1))) & 15);
    });
  }).else_([&] {
    const FseBuilder fse(weights_);
    const Val<Distribution> distribution =
        fse.read(words, at, max_weight_log, max_huffman_bits + 2);
    if_(distribution.symbols != 0, [&] {
      fse.build(distribution, symbols_, 0,
                [](const Val<u32>& weight) { return FseEntry::value_high.holding(weight); });
      count = decode_weights(words, distribution, at + header);
    });
  });
  return count;
}

/// A counting sort by weight. The weights are valid, and `biases_` has the count of each.
void HuffmanCode::build(const Val<u32>& symbols, const Val<u32>& max_bits) {
  std::vector<Val<u32>> biases;
  std::vector<Val<u32>> halves;
  Var<u32> place;
  Var<u32> boundary;  // In codes of the greatest length.
  for (u32 length = max_huffman_bits; length > 0; --length) {
    const u32 shift = max_huffman_bits - length;
    biases.push_back(place - (boundary >> shift));
    if_(length <= max_bits, [&] {
      Ref<u32> of_weight = biases_[max_bits + 1 - length];
      const Val<u32> count = of_weight;
      of_weight = place;
      place += count;
      boundary += count << shift;
    });
    halves.push_back(half_bias - (boundary >> 1));
  }
  for_(0, symbols, [&](const Val<u32>& symbol) {
    const Val<u32> weight = weights_.load8(symbol);
    if_(weight != 0, [&] { symbols_.store8(atomic_add(biases_[weight], 1), symbol); });
  });
  for (u32 longer = 0; longer < max_huffman_bits; ++longer) {
    biases_[max_huffman_bits - longer] = biases[longer];
  }
  for (std::size_t pair = 0; pair < boundaries_.size(); ++pair) {
    boundaries_[pair] = halves[2 * pair] | halves[(2 * pair) + 1] << 16;
  }
}

Val<u32> HuffmanCode::load(const Words& words, const Val<u32>& at) {
  const Val<u32> header = byte_at(words, at);
  const Val<u32> count = read_weights(words, at + 1, header);
  for (u32 weight = 0; weight < weight_values; ++weight) {
    biases_[weight] = 0;
  }
  Var<u32> total;
  for_(0, count, [&](const Val<u32>& symbol) {
    const Val<u32> weight = weights_.load8(symbol);
    atomic_add(biases_[weight], 1);
    total += (1 << weight) >> 1;
  });
  // The last symbol's weight is what makes the total a power of two.
  const Val<u32> max_bits = 32 - clz(total);
  const Val<u32> rest = (1 << max_bits) - total;
  Var<u32> end = ~0U;
  if_(total != 0 && max_bits <= max_huffman_bits && popcount(rest) == 1, [&] {
    const Val<u32> last_weight = 1 + log2_floor(rest);
    weights_.store8(count, last_weight);
    biases_[last_weight] += 1;
    if_(biases_[1] != 0, [&] {
      build(count + 1, max_bits);
      end = at + 1 + select(header >= direct_weights, (count + 1) >> 1, header);
    });
  });
  return end;
}

/// A code is one bit shorter than the longest for each boundary that it has reached.
Val<u32> HuffmanCode::length_of(const Val<u32>& word) const {
  const Val<u32> twice = (word >> (32 - boundary_bits)) * both_halves;
  Var<u32> reached;
  for (const Var<u32>& pair : boundaries_) {
    reached += (twice + pair) & (half_bias * both_halves);
  }
  // The product's high half has the sum of the two.
  constexpr u32 shift = 16 + boundary_bits;
  return ((((max_huffman_bits + 1) << shift) - 1) - reached * both_halves) >> shift;
}

Val<u32> HuffmanCode::symbol_of(const Val<u32>& word, const Val<u32>& length) const {
  return symbols_.load8(biases_[length] + funnel_shl(word, 0, length));
}

}  // namespace billow::codec::zstd
