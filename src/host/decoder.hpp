#pragma once

/// What a format's library has to do to decode a stream. The framing around its blocks is read
/// here, in the order and with the faults of the kernels' own parse.

#include "codec/lz/stop.hpp"
#include "codec/stream/observer.hpp"
#include "host/input.hpp"

namespace billow::host {

using codec::Stop;

/// One stream that is being decoded.
struct Decoding {
  /// Takes exactly this many bytes of input, or fails.
  View take(u64 count);
  u32 take_word() { return static_cast<u32>(little_endian(take(4))); }
  /// Passes over this many, or fails.
  void skip(u64 count);
  /// Passes over any skippable frames of zstd or LZ4, and returns the magic number that is next, if
  /// the input goes on.
  std::optional<u32> next_magic();

  /// Throws the error for a fault at this place in the input, or in the output if it is seen there.
  [[noreturn]] void fail(Stop fault);
  /// The input has no header of its format here.
  [[noreturn]] void fail_at_header();
  void fail_if(bool is_faulty, Stop fault) {
    if (is_faulty) {
      fail(fault);
    }
  }
  /// The output that the limit still allows. More is the fault `too_big`.
  u64 room() const { return options.max_output - summary.output_bytes; }
  /// Whether a boundary is to be reported, if one comes after this much more output.
  bool wants_boundary(u64 after = 0) const {
    return observer != nullptr &&
           observer->wanted_from(options.format) <= summary.output_bytes + after;
  }
  /// Says that a frame starts here, if that is wanted.
  void report_frame() const {
    if (wants_boundary()) {
      observer->pass(options.format, {.input = input.position(), .output = summary.output_bytes});
    }
  }

  Input input;
  DecompressOptions options;  ///< Its format is the stream's, and its dictionary one that it takes.
  codec::Observer* observer = nullptr;
  StreamSummary summary;
  bool last_frame_is_empty = false;
};

class Decoder {
 public:
  virtual ~Decoder() = default;
  /// Does the next step, and returns its output, which may be empty and lasts until the next call.
  /// It returns nothing where the format's data ends.
  virtual std::optional<View> step() = 0;
};

}  // namespace billow::host
