#pragma once

#include <vector>

#include "codec/bits/lane_array.hpp"

namespace billow::codec {

/// One lane reads bits from the top down. They pass through registers into a ring in workgroup
/// memory well before their turn, so that a serial loop never waits for the input.
class BackwardReader {
 public:
  static constexpr u32 ring_words = 64;
  /// The ring's first three words are repeated after it, so that a peek does not wrap.
  static constexpr u32 memory_words = ring_words + 3;

  /// For the first `owners` lanes.
  BackwardReader(const In<u32>& input, u32 owners);

  /// A `reserve` must follow.
  void start(const Val<u32>& top);
  /// The bit above the next one. It may pass below zero.
  Val<u32> top() const { return low_ + peek_bits; }
  /// Allows peeks until `bits` more have been skipped, which are at most 1,440.
  void reserve(u32 bits);
  /// The 32 bits that follow two fields, whose sizes are taken modulo 32.
  Val<u32> peek(const Val<u32>& first_field, const Val<u32>& second_field) const;
  void skip(const Val<u32>& bits) { low_ -= bits; }

 private:
  static constexpr u32 peek_bits = 96;

  void fetch();

  In<u32> input_;
  LaneArray ring_;
  Var<u32> low_;                   ///< The lowest bit that a peek needs.
  Var<u32> floor_;                 ///< The lowest bit in the ring.
  std::vector<Var<u32>> fetched_;  ///< The words below that.
};

}  // namespace billow::codec
