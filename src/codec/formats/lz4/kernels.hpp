#pragma once

#include "codec/lz/byte_tokens.hpp"

namespace billow::codec::lz4 {

BILLOW_ARGUMENTS(CloseArguments, (In<SpanStart>, starts), (InOut<Outcome>, outcomes));

const byte_tokens::Kernels& kernels();
/// Restates where the open block began, from the end of the slab, which is where the next starts.
const TypedKernel<CloseArguments>& close_slab();

}  // namespace billow::codec::lz4
