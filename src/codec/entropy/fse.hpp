#pragma once

/// Finite state entropy tables (RFC 8878, 4.1), which one lane builds for itself.

#include "codec/bits/bit_reader.hpp"
#include "codec/bits/lane_array.hpp"

namespace billow::codec {

/// One state of a table. It stands for a value and leads to another entry; it holds the high bits
/// of each, and the stream has the rest. The sum of three entries has the sums of their counts of
/// bits.
struct FseEntry {
  static constexpr Field state_bits{0, 5};
  static constexpr Field extra_bits{5, 7};
  static constexpr Field value_high{12, 6};
  static constexpr Field next_high{18, 14};

  /// Both take the low bits from the top of `word`.
  static Val<u32> value(const Val<u32>& entry, const Val<u32>& word) {
    return funnel_shl(word, value_high.of(entry), entry >> extra_bits.first);
  }
  static Val<u32> next(const Val<u32>& entry, const Val<u32>& word) {
    return funnel_shl(word, next_high.of(entry), entry);
  }
};

/// A distribution that has been read: where its description ends, and its accuracy. If it is not
/// valid, `symbols` is zero.
BILLOW_STRUCT(Distribution, (u32, end), (u32, log), (u32, symbols));

class FseBuilder {
 public:
  /// Gives the `extra_bits` and `value_high` of a symbol's entries.
  using Meaning = std::function<Val<u32>(const Val<u32>& symbol)>;

  /// With room for a description that runs on past the largest alphabet.
  static constexpr u32 memory_words = 57;

  explicit FseBuilder(const LaneArray& memory) : symbols_(memory) {}

  /// Reads the description at byte `at`, in place of any earlier one.
  Val<Distribution> read(const Words& words, const Val<u32>& at, const Val<u32>& max_log,
                         const Val<u32>& allowed_symbols) const;
  /// Or a symbol's share is given as a description has it: its probability plus one.
  void set_share(const Val<u32>& symbol, const Val<u32>& share) const { symbols_[symbol] = share; }

  /// Builds the table of a valid distribution, from `entries[first]` on, which is a multiple of its
  /// size.
  void build(const Val<Distribution>& distribution, const LaneArray& entries, const Val<u32>& first,
             const Meaning& meaning) const;

 private:
  void spread(const Val<Distribution>& distribution, const LaneArray& entries,
              const Val<u32>& first) const;

  /// Each one's share, and later its meaning and the number of its next state.
  LaneArray symbols_;
};

/// The bit just above the data of a stream that is read backwards, or zero if its last byte has no
/// mark (RFC 8878, 4.1).
inline Val<u32> backward_start(const Val<u32>& end, const Val<u32>& last_byte) {
  return select(last_byte == 0, 0, 8 * (end - 1) + log2_floor(last_byte));
}

}  // namespace billow::codec
