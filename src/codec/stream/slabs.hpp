#pragma once

/// A stream is decoded in slabs: as much as fits the memory budget at once. A slab ends when its
/// input is used up or its output buffer is full, and the next one resumes there.

#include <memory>

#include "codec/stream/input_queue.hpp"
#include "codec/stream/slab_sizes.hpp"

namespace billow::codec {

/// What one slab produced.
struct SlabOutput {
  Buffer<std::byte> bytes;
  std::vector<FrameEnd> frames;  ///< For the host's hasher. The last is the one that is open.
  Stop stop = Stop::running;
  u64 consumed = 0;               ///< Bytes of input.
  bool needs_more_input = false;  ///< Nothing more can be decoded from the input that has come.
  bool last_frame_is_empty = false;
  std::exception_ptr fault;  ///< The stream's first, which the bytes go up to.
};

/// Turns the input of a queue into slabs, one at a time. Calls of `launch` and `collect` alternate.
class Slabs {
 public:
  virtual ~Slabs() = default;

  /// The input that is worth waiting for before the next call.
  virtual u64 wanted_input() const = 0;
  /// Starts on the input that is there. `input_has_ended` says that no more will come.
  virtual void launch(bool input_has_ended) = 0;
  /// Waits for that slab, and drops the input that it took.
  virtual SlabOutput collect() = 0;
};

/// Passes the input on unchanged.
std::unique_ptr<Slabs> plain_slabs(Device device, InputQueue& input, const SlabSizes& sizes);
/// For a format that is a wrapper.
std::unique_ptr<Slabs> wrapped_slabs(const Device& device, const FormatRow& format,
                                     const DecompressOptions& options, InputQueue& input);

}  // namespace billow::codec
