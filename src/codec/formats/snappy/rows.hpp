#pragma once

#include "codec/format.hpp"

namespace billow::codec::snappy {

extern const FormatRow raw_row;
extern const FormatRow framed_row;

MakeEncoder raw_encoder;
MakeEncoder framed_encoder;

/// A token takes at least two bytes, and a copy of three gives at most 64.
inline constexpr Expansion block_expansion{.bytes_per_input_byte = 22,
                                           .least_sequence_input_bits = 16};

}  // namespace billow::codec::snappy
