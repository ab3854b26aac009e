#pragma once

/// Prefix codes from the counts of their symbols. All lanes of a workgroup call each function, and
/// each ends with a barrier.

#include "codec/bits/bit_writer.hpp"

namespace billow::codec {

/// A range of the symbols of an array in workgroup memory, which may hold several alphabets.
struct Alphabet {
  u32 first = 0;
  u32 symbols = 0;
};

/// Finds the best lengths under a limit, by package-merge (Larmore and Hirschberg, 1990).
class LengthFinder {
 public:
  LengthFinder(u32 max_symbols, u32 max_bits);

  /// Symbols that do not occur get no length, except that a code always has two symbols.
  void find(const Array<u32>& counts, const Alphabet& alphabet, u32 max_bits,
            const Array<u32>& lengths) const;

 private:
  Val<u32> sort(const Array<u32>& counts, const Alphabet& alphabet) const;
  void merge_levels(const Val<u32>& leaves, u32 max_bits) const;
  void count_chosen_leaves(const Val<u32>& leaves, u32 max_bits) const;

  u32 words_per_level_;
  SharedArray<u32> sorted_;  ///< Each symbol that occurs, below its count.
  SharedArray<u32> packages_;
  SharedArray<u32> merged_;
  SharedArray<u32> is_leaf_;  ///< For each level, a bit for each item of its merged list.
  SharedArray<u32> chosen_;   ///< For each level, the leaves that the solution takes from it.
};

enum class CodeOrder : std::uint8_t {
  deflate,  ///< Short codes come first, and are written from their highest bit.
  zstd,     ///< Long codes come first, and are written from their lowest bit.
};

/// Gives each symbol its canonical code, which `code_of` reads.
void assign_codes(const Array<u32>& lengths, const Alphabet& alphabet, CodeOrder order,
                  const Array<u32>& codes);

inline Val<BitCode> code_of(const Array<u32>& codes, const Val<u32>& symbol) {
  const Val<u32> both = codes.unchecked(symbol);
  return {{both >> 4, both & 15}};
}

}  // namespace billow::codec
