#pragma once

#include "codec/format.hpp"

namespace billow::codec::blosc {

extern const FormatRow row;

}  // namespace billow::codec::blosc
