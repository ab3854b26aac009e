#pragma once

#include "codec/format.hpp"

namespace billow::codec::zstd {

extern const FormatRow row;

MakeEncoder frame_encoder;

}  // namespace billow::codec::zstd
