#pragma once

#include <optional>

#include "codec/stream/faults.hpp"
#include "codec/stream/input_queue.hpp"
#include "codec/stream/slab_sizes.hpp"
#include "codec/stream/window.hpp"
#include "codec/wave/wave.hpp"

namespace billow::codec {

/// What one slab produced. The frames end with the one that is open.
struct SlabOutput {
  Buffer<std::byte> bytes;
  std::vector<FrameEnd> frames;
  Stop stop;
  u64 consumed = 0;               ///< Bytes of input.
  bool needs_more_input = false;  ///< Nothing more can be decoded from the input that has come.
  bool last_frame_is_empty = false;
  std::exception_ptr fault;  ///< The stream's first, which the bytes go up to.
};

/// Decodes a stream of known format one slab at a time. A slab is a wave of one job that can be
/// resumed: it stops where its input or its room runs out, and the next one starts there.
class Slabs {
 public:
  /// `skipped` bytes of skippable frames came before the input.
  Slabs(Codec codec, InputQueue& input, SlabSizes& sizes, u64 memory, u64 skipped);

  bool is_in_flight() const { return flight_ != nullptr; }
  /// Starts on the input that is there. `input_has_ended` says that no more will come.
  void launch(bool input_has_ended);
  /// Waits for that slab, and drops the input that it took.
  SlabOutput collect();

 private:
  struct Flight {
    Buffer<std::byte> input;
    Buffer<std::byte> output;
    Buffer<FrameEnd> frames;
    Job job;
    Outcome outcome;
    Verdict verdict;
    Submission submission;
  };

  void cut_at_any_fault(const Flight& flight, SlabOutput& output);
  std::vector<FrameEnd> frames_of(const Flight& flight) const;
  void carry_over(const Flight& flight);

  Codec codec_;
  InputQueue& input_;
  SlabSizes& sizes_;
  Window window_;
  Setup setup_;
  u64 consumed_;
  u64 produced_ = 0;
  std::unique_ptr<Flight> flight_;
};

}  // namespace billow::codec
