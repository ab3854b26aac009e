#pragma once

/// What surrounds deflate data: gzip's members (RFC 1952), zlib's frame (RFC 1950), or nothing.

#include "codec/lz/span.hpp"

namespace billow::codec::deflate {

inline constexpr u32 gzip_magic = 0x8B1F;
inline constexpr u32 deflate_method = 8;

/// Whether a word could be the start of a gzip member: magic, method, and no reserved flag.
inline Val<bool> starts_gzip_member(const Val<u32>& word) {
  return (word & 0xE0FFFFFF) == (deflate_method << 16 | gzip_magic);
}

/// What is true of every frame of the format.
Val<FrameInfo> frame_info(const Val<Format>& format);

void read_header(Span& span);
void read_trailer(Span& span);

}  // namespace billow::codec::deflate
