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
  static constexpr u32 peek_bits = 96;

  BackwardReader(const In<u32>& input, const LaneArray& memory);

  /// A `reserve` must follow.
  void start(const Val<u32>& top);
  /// The bit above the next one. It may pass below zero.
  Val<u32> top() const { return low_ + peek_bits; }
  /// The same less `peek_bits`, which costs nothing.
  Val<u32> low() const { return low_; }
  /// Allows peeks until `bits` more have been skipped, which are at most 1,440.
  void reserve(u32 bits);
  /// The 32 bits that follow one field, or two. Sizes are taken modulo 32, and the loads do not
  /// wait for them.
  Val<u32> peek(const Val<u32>& field) const;
  Val<u32> peek(const Val<u32>& first_field, const Val<u32>& second_field) const;
  /// One of the next three words.
  Val<u32> word(u32 number) const;
  void skip(const Val<u32>& bits) { low_ -= bits; }
  /// Goes back to an earlier `low()`, from since the last `reserve`.
  void go_back(const Val<u32>& low) { low_ = low; }

 private:
  void fetch();

  In<u32> input_;
  LaneArray ring_;
  Var<u32> low_;                   ///< The lowest bit that a peek needs.
  Var<u32> floor_;                 ///< The lowest bit in the ring.
  std::vector<Var<u32>> fetched_;  ///< The words below that.
};

}  // namespace billow::codec
