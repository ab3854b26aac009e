#pragma once

#include "codec/format.hpp"

namespace billow::codec::deflate {

extern const FormatRow gzip_row;
extern const FormatRow zlib_row;
extern const FormatRow raw_row;

}  // namespace billow::codec::deflate
