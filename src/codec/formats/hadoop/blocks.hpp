#pragma once

/// The walk over Hadoop's blocks. No match reaches out of its chunk, so each chunk counts as a
/// frame.

#include "codec/lz/byte_tokens.hpp"

namespace billow::codec::hadoop {

const byte_tokens::Kernels& snappy_kernels();
const byte_tokens::Kernels& lz4_kernels();

}  // namespace billow::codec::hadoop
