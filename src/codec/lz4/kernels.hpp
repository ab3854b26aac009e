#pragma once

#include "billow/kernel.hpp"

namespace billow::codec::lz4 {

/// Cuts jobs of frames into spans.
extern const Kernel split_spans;
/// Turns a span of frames, or a raw block, into sequences. Their literals stay in the input.
extern const Kernel decode_spans;

}  // namespace billow::codec::lz4
