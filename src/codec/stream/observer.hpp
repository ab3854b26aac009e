#pragma once

#include "codec/lz/cursor.hpp"

namespace billow::codec {

/// A place between two frames or blocks that a stream has passed. Offsets count from its start.
struct Boundary {
  Phase phase = Phase::next_frame;  ///< What follows it.
  u64 input = 0;
  u32 bit = 0;  ///< Of that byte.
  u64 output = 0;
  u32 next_word = 0;  ///< Of the input, before a stored block.
};

/// Is told where a stream could be resumed. The calls come on the thread that feeds the stream, and
/// before any of the output that follows the place.
class Observer {
 public:
  virtual ~Observer() = default;

  /// The offset of the output before which no boundary is of interest.
  virtual u64 wanted_from(Format format) const = 0;
  /// A decoder may report any of the boundaries from there on, in order.
  virtual void pass(Format format, const Boundary& boundary) = 0;
  /// The compressed data has ended, and any more input will only be counted.
  virtual void end() = 0;
};

}  // namespace billow::codec
