#pragma once

/// A span that one lane walks alone, since the decoding of its blocks is serial.

#include "codec/bits/bit_reader.hpp"
#include "codec/formats/zstd/frames.hpp"
#include "codec/lz/span.hpp"

namespace billow::codec::zstd {

BILLOW_ARGUMENTS(SpanSources, (In<u32>, work), (In<Setup>, setup), (In<Job>, jobs),
                 (In<SpanStart>, starts), (In<u32>, input), (In<u32>, context));

class LaneSpan : public Walk {
 public:
  LaneSpan(const Parameters<SpanSources>& sources, const Val<u32>& number);

  Val<bool> has_steps() const { return is_running() && steps < start.steps; }
  void take_step(const Visitor& visitor);
  /// In the units of `effort`.
  void spend(const Val<u32>& more) { effort_ += more; }
  /// The memory that holds a table's description.
  Words words_of(const Val<TableSource>& source) const;

  const Val<u32> number;
  const Val<SpanStart> start;
  Var<u32> steps;
  Var<u32> step_begin;  ///< Where in the input the latest step began.

 private:
  In<u32> context_;
  Var<u32> effort_;
};

/// Decodes one section of each block, a turn at a time. The lanes of a subgroup wait for each
/// other, and between turns those that have ended a block get to start their next.
class SectionDecoder {
 public:
  virtual Val<bool> has_work_in(const Val<Block>& block) const = 0;
  /// `place` is where the block's literals and sequences go in the scratch.
  virtual void begin(const Val<Block>& block, const Val<OutputSizes>& place) = 0;
  virtual void take_turn() = 0;
  virtual Val<bool> is_in_a_block() const = 0;

 protected:
  ~SectionDecoder() = default;
};

/// Takes all of the span's steps, or stops it at a fault.
void decode_sections(LaneSpan& span, SectionDecoder& decoder);

}  // namespace billow::codec::zstd
