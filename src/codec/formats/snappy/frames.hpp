#pragma once

/// What surrounds Snappy blocks. No copy reaches out of its block, so each counts as a frame.

#include "codec/lz/byte_tokens.hpp"

namespace billow::codec::snappy {

/// It is the `Setup::variant`.
enum class Framing : u32 { raw_block, chunks };

/// Passes over one header, or part of a block.
void step(Walk& walk, const byte_tokens::Visitor& visitor);

}  // namespace billow::codec::snappy
