#pragma once

#include "codec/lz/span.hpp"

namespace billow::codec::lz4 {

BILLOW_ARGUMENTS(CloseArguments, (In<SpanStart>, starts), (InOut<Outcome>, outcomes));

struct Kernels {
  SplitKernel split_spans;
  /// Turns a span of frames, or of a raw block, into sequences.
  SpanKernel decode_spans;
  /// Restates where the open block began, from the end of the slab, which is where the next starts.
  TypedKernel<CloseArguments> close_slab;
};

const Kernels& kernels();

}  // namespace billow::codec::lz4
