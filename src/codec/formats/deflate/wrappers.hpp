#pragma once

/// What surrounds deflate data: gzip's members (RFC 1952), zlib's frame (RFC 1950), or nothing.

#include "codec/formats/deflate/kernels.hpp"
#include "codec/formats/deflate/spec.hpp"

namespace billow::codec::deflate {

/// Whether a word could be the start of a gzip member: magic, method, and no reserved flag.
inline Val<bool> starts_gzip_member(const Val<u32>& word) {
  return (word & (gzip::reserved_flags << 24 | 0xFFFFFF)) == (deflate_method << 16 | gzip::magic);
}

/// What is true of every frame of the format.
Val<FrameInfo> frame_info(const Val<u32>& wrapping);

void read_header(Span& span);
void read_trailer(Span& span);

}  // namespace billow::codec::deflate
