#pragma once

#include "codec/format.hpp"

namespace billow::codec::blosc {

extern const FormatRow row;

MakeEncoder chunk_encoder;

}  // namespace billow::codec::blosc
