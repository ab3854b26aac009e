#pragma once

/// The kernels that code a block as deflate. A body ends on a byte, so bodies can be joined.

#include "codec/encode/block_format.hpp"

namespace billow::codec::deflate {

/// RFC 1951, 3.2.4: the header, LEN and NLEN of a stored block that starts on a byte.
inline constexpr u32 stored_header_bytes = 5;
inline constexpr u32 max_stored_bytes = 65535;

inline Val<u32> stored_size(const Val<u32>& bytes) {
  return bytes + stored_header_bytes * select(bytes > max_stored_bytes, 2, 1);
}

/// A body that would be no smaller than `stored_size` is only measured.
void record_bodies(const BodyStage& stage);
std::vector<Kernel> body_kernels();

}  // namespace billow::codec::deflate
