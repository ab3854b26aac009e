#pragma once

/// The constants and layouts of deflate (RFC 1951), zlib (RFC 1950) and gzip (RFC 1952).

#include <array>

#include "codec/bits/field.hpp"

namespace billow::codec::deflate {

/// RFC 1951, 3.2.3: the three bits that start a block.
namespace block_header {
inline constexpr Field bfinal{0, 1};
inline constexpr Field btype{1, 2};
inline constexpr u32 bits = 3;
}  // namespace block_header

enum class BlockType : u32 { stored, fixed, dynamic, reserved };

/// RFC 1951, 3.2.5.
inline constexpr u32 max_distance = 32768;
inline constexpr u32 min_length = 3;
inline constexpr u32 max_length = 258;
inline constexpr u32 end_of_block = 256;
inline constexpr u32 length_symbols = 286;
inline constexpr u32 distance_symbols = 30;

/// RFC 1951, 3.2.7. The precode is the code in which the other two codes' lengths are written.
inline constexpr u32 max_code_bits = 15;
inline constexpr u32 max_precode_bits = 7;
inline constexpr std::array<u32, 19> precode_order{16, 17, 18, 0, 8,  7, 9,  6, 10, 5,
                                                   11, 4,  12, 3, 13, 2, 14, 1, 15};

/// CM, in both wrappers.
inline constexpr u32 deflate_method = 8;

/// RFC 1950, 2.2: CMF and FLG, as one big-endian number.
namespace zlib {
inline constexpr Field cm{8, 4};
inline constexpr Field cinfo{12, 4};
inline constexpr u32 max_cinfo = 7;
inline constexpr u32 fdict = 0x20;
inline constexpr u32 fcheck_divisor = 31;
}  // namespace zlib

/// RFC 1952, 2.3.
namespace gzip {
inline constexpr u32 magic = 0x8B1F;  ///< ID1 and ID2.
inline constexpr u32 header_bytes = 10;
inline constexpr u32 trailer_bytes = 8;
inline constexpr u32 fhcrc = 2;
inline constexpr u32 fextra = 4;
inline constexpr u32 fname = 8;
inline constexpr u32 fcomment = 16;
inline constexpr u32 reserved_flags = 0xE0;
/// The SAM specification, 4.1: BGZF's subfield "BC" of two bytes, at byte 12 of each member.
inline constexpr u32 bgzf_subfield = 0x00024342;
}  // namespace gzip

}  // namespace billow::codec::deflate
