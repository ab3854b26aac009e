#pragma once

#include "codec/lz/byte_tokens.hpp"

namespace billow::codec::lz4 {

/// Reads the tokens of an LZ4 block. It is a `byte_tokens::ReadTokens`.
Val<ParsedSegment> read_tokens(const Input& input, const Val<u32>& entry,
                               const byte_tokens::Limit& limit, const byte_tokens::BlockEnd& block,
                               const byte_tokens::OnToken& on_token);

}  // namespace billow::codec::lz4
