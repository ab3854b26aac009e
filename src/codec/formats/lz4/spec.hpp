#pragma once

/// The constants and layouts of the LZ4 block format and frame format (version 1.6).

#include "codec/bits/field.hpp"

namespace billow::codec::lz4 {

/// A token's two lengths. One whose bits are all set goes on in more bytes.
namespace token {
inline constexpr Field literals{4, 4};
inline constexpr Field match_length{0, 4};
inline constexpr u32 long_length = 15;
}  // namespace token

inline constexpr u32 min_match = 4;
inline constexpr u32 last_literals = 5;  ///< A block that has a match ends in at least this many.
inline constexpr u32 window_bytes = 65536;

inline constexpr u32 magic_number = 0x184D2204;

/// The frame descriptor's FLG and BD bytes, as one little-endian number.
namespace descriptor {
inline constexpr u32 dictionary_id = 0x01;
inline constexpr u32 content_checksum = 0x04;
inline constexpr u32 content_size = 0x08;
inline constexpr u32 block_checksum = 0x10;
inline constexpr u32 block_independence = 0x20;
inline constexpr u32 reserved = 0x8F02;
inline constexpr Field version{6, 2};
inline constexpr Field block_max_size{12, 3};
}  // namespace descriptor

/// The bit of a block's size that says that it is not compressed.
inline constexpr u32 uncompressed_block = 1U << 31;

inline constexpr u32 legacy_magic_number = 0x184C2102;
inline constexpr u32 legacy_block_bytes = 8 << 20;
/// What a legacy block can grow to. A larger size is the magic number of another frame.
inline constexpr u32 max_legacy_input = legacy_block_bytes + (legacy_block_bytes / 255) + 16;

/// Firefox puts "mozLz40" and a zero before a block that has its size in front.
inline constexpr Vec2<u32> mozilla_magic{0x4C7A6F6D, 0x0030347A};

}  // namespace billow::codec::lz4
