#pragma once

#include "codec/format.hpp"

namespace billow::codec::zstd {

extern const FormatRow row;

}  // namespace billow::codec::zstd
