#pragma once

#include "codec/format.hpp"

namespace billow::codec::deflate {

extern const FormatRow gzip_row;
extern const FormatRow zlib_row;
extern const FormatRow raw_row;

MakeEncoder gzip_encoder;
MakeEncoder bgzf_encoder;
MakeEncoder zlib_encoder;
MakeEncoder raw_encoder;

}  // namespace billow::codec::deflate
