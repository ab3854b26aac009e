#pragma once

#include "codec/lz/direct.hpp"

namespace billow::codec::lz4 {

BILLOW_ARGUMENTS(CloseArguments, (In<SpanStart>, starts), (InOut<Outcome>, outcomes));

const byte_tokens::Kernels& kernels();
/// For a block that is in no frame.
const DirectKernel& direct_kernel();
/// Restates where the open block began, from the end of the slab, which is where the next starts.
const TypedKernel<CloseArguments>& close_slab();

}  // namespace billow::codec::lz4
