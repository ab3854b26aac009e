#pragma once

/// A raw Snappy block: a preamble, and then elements.

#include "codec/lz/byte_tokens.hpp"

namespace billow::codec::snappy {

/// The size of a block's output, and the bytes of input that state it.
struct Preamble {
  Val<u32> bytes;
  Val<u32> size;
  Val<bool> is_valid;
};

Preamble read_preamble(const Input& input, const Val<u32>& at);

/// Enters the block at `at`, which has `length` bytes, as a frame with these further flags. It
/// stops the walk unless the preamble is valid and states at most `most_output`. Returns the input
/// that is left of the block.
Val<u32> enter_block(Walk& walk, const Val<u32>& at, const Val<u32>& length,
                     const Val<u32>& most_output, u32 flags);

/// Reads elements, and takes a literal and the copy after it as one token. It is a
/// `byte_tokens::ReadTokens`.
Val<ParsedSegment> read_tokens(const Input& input, const Val<u32>& entry,
                               const byte_tokens::Limit& limit, const byte_tokens::BlockEnd& block,
                               const byte_tokens::OnToken& on_token);

}  // namespace billow::codec::snappy
