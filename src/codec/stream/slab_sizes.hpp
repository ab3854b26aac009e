#pragma once

#include "codec/wave/plan.hpp"

namespace billow::codec {

/// Chooses how much input each slab takes and how much room it gets, from the memory budget and
/// from the ratio that the stream has shown.
class SlabSizes {
 public:
  SlabSizes(u64 memory, const DeviceInfo& device, bool goes_to_host);

  /// The input to wait for before a slab starts.
  u64 input_bytes() const;
  OutputSizes room_for(const Expansion& expansion, u64 input_bytes) const;
  /// A slab with more room than this is resolved in portions.
  u64 most_cells() const { return most_cells_; }
  /// The size of one transfer between host and device, and how many the way back may have in
  /// flight.
  u64 piece_bytes() const;
  u64 pieces() const { return goes_to_host_ ? (top_room_ / piece_bytes()) + 1 : 4; }

  /// Learns from a slab that stopped for this reason. Throws if it made no progress and cannot
  /// grow.
  void learn(Stop stop, u64 given, const OutputSizes& room, u64 consumed,
             const OutputSizes& produced);
  /// What a frame's history may take of the budget.
  u64 most_window_bytes() const { return std::max<u64>(memory_ / 4 * 3, 64 << 10); }
  /// Leaves this much of the budget to the window. Returns whether slabs have shrunk.
  bool leave_to_window(u64 bytes);

 private:
  u64 affordable_room(u64 window_bytes) const;

  u64 memory_;
  WaveLimits limits_;
  bool goes_to_host_;
  u64 top_room_ = ~u64{0};
  u64 most_input_ = limits_.quick_input;
  u64 most_cells_ = ~u64{0};
  double ratio_ = 3;  ///< The room that a byte of input needs.
  u64 least_input_ = 0;
  u64 least_room_ = 0;
  bool is_first_ = true;
};

}  // namespace billow::codec
