#pragma once

#include "codec/format.hpp"

namespace billow::codec::hadoop {

extern const FormatRow snappy_row;
extern const FormatRow lz4_row;

}  // namespace billow::codec::hadoop
