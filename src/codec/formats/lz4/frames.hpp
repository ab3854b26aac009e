#pragma once

/// What surrounds LZ4 blocks. A block that is in no frame counts as a frame of its own.

#include "codec/lz/byte_tokens.hpp"

namespace billow::codec::lz4 {

/// It is the `Setup::variant`.
enum class Framing : u32 { frames, raw_block, sized_block };

/// `descriptor` is the open frame's, and `left` is the input that is left of the open block.
///
/// Checks on a block need to know where its output began, but a span learns its own place only when
/// it is linked. So that place is kept as `lead` bytes before the output of the job's span number
/// `span`, which is `no_span` until the block has been entered.
BILLOW_STRUCT(State, (u32, descriptor), (u32, left), (u32, span), (u32, lead));
inline constexpr u32 no_span = ~u32{0};

/// Gets a block that has a checksum, which follows it, before the block is entered.
using CheckBlock = std::function<void(const Val<u32>& begin, const Val<u32>& end)>;

/// Passes over one header or end mark, or part of a block.
void step(Walk& walk, const byte_tokens::Visitor& visitor, const CheckBlock& check_block);

}  // namespace billow::codec::lz4
