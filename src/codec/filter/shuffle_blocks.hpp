#pragma once

#include "codec/filter/shuffle.hpp"

namespace billow::codec {

/// The inverse of `unshuffle`, for jobs that are one block each.
const TypedKernel<UnshuffleArguments>& shuffle_blocks();

}  // namespace billow::codec
