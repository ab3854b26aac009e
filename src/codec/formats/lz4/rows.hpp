#pragma once

#include "codec/format.hpp"

namespace billow::codec::lz4 {

extern const FormatRow frame_row;
extern const FormatRow block_row;
extern const FormatRow sized_row;

MakeEncoder frame_encoder;
MakeEncoder raw_block_encoder;
MakeEncoder sized_block_encoder;

/// A token of three bytes or more gives one sequence, and each further byte up to 255 of output.
inline constexpr Expansion block_expansion{.bytes_per_input_byte = 255,
                                           .least_sequence_input_bits = 24};

}  // namespace billow::codec::lz4
