#pragma once

#include "billow/kernel.hpp"

namespace billow::codec::deflate {

/// A job that is split has a slot for one span in each piece of its input.
extern const u32 piece_bytes;

/// Starts a span at the first place in each piece where a block or a gzip member may begin.
extern const Kernel find_spans;
/// Turns a span of gzip, zlib or raw deflate data into sequences and literals.
extern const Kernel decode_spans;

}  // namespace billow::codec::deflate
