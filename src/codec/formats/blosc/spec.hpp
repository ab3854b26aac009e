#pragma once

/// The constants and layouts of a Blosc 1 chunk (c-blosc's README_CHUNK_FORMAT), and of blosclz.
///
///     chunk  = header, the offset of each block, the blocks in any order
///     block  = one stream, or one for each byte of an element if it is split
///     stream = its size, and its data: stored if that is the size of its output

#include "codec/bits/field.hpp"

namespace billow::codec::blosc {

/// The header is four little-endian words. These are the fields of the first.
namespace header {
inline constexpr u32 bytes = 16;
inline constexpr Field version{0, 8};
inline constexpr Field versionlz{8, 8};
inline constexpr u32 byte_shuffle = 0x01 << 16;
inline constexpr u32 memcpyed = 0x02 << 16;  ///< The output follows as it is, with no blocks.
inline constexpr u32 bit_shuffle = 0x04 << 16;
inline constexpr u32 reserved = 0x08 << 16;
inline constexpr u32 dont_split = 0x10 << 16;
inline constexpr Field compressor{21, 3};
inline constexpr Field typesize{24, 8};
/// The offsets of the other three: the sizes of the output, of a block's output, and of the chunk.
inline constexpr u32 nbytes = 4;
inline constexpr u32 blocksize = 8;
inline constexpr u32 cbytes = 12;
}  // namespace header

inline constexpr u32 format_version = 2;
inline constexpr u32 last_blosc2_version = 6;
inline constexpr u32 compressor_version = 1;
inline constexpr u32 compressors = 5;  ///< blosclz, LZ4, Snappy, zlib and zstd.
inline constexpr u32 max_size = 0x7FFFFFFF;
/// A block is split only if it has at least this many elements, of at most this size.
inline constexpr u32 min_split_elements = 128;
inline constexpr u32 max_splits = 16;

/// blosclz: a control byte starts a run of literals, or a match.
namespace control {
inline constexpr Field length{5, 3};  ///< Zero for literals.
inline constexpr Field low{0, 5};     ///< The literals less one, or an offset's high bits.
inline constexpr u32 long_length = 7;
inline constexpr u32 length_bias = 2;
/// An offset, less one, with all 13 bits set is followed by 16 more to add to it, big-endian.
inline constexpr u32 far_offset = 8191;
}  // namespace control

inline constexpr u32 blosclz_window = 65536 + control::far_offset;

}  // namespace billow::codec::blosc
