#pragma once

/// The layout that Hadoop's `BlockCompressorStream` writes. It has no specification, no magic
/// number and no checksum. All sizes are big-endian words.
///
///     file   = block...
///     block  = size of its output, chunk...     as many chunks as give that much
///     chunk  = size of its input, a raw Snappy or LZ4 block

#include "billow/types.hpp"

namespace billow::codec::hadoop {

inline constexpr u32 size_bytes = 4;
/// Sizes are Java's signed integers.
inline constexpr u32 max_size = 0x7FFFFFFF;

}  // namespace billow::codec::hadoop
