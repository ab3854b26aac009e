#pragma once

/// The constants and layouts of Snappy's format description and of its framing format.

#include <string_view>

#include "codec/bits/field.hpp"

namespace billow::codec::snappy {

/// Section 1: the preamble is the output's size, as a varint of 32 bits.
inline constexpr u32 max_preamble_bytes = 5;

/// Section 2: the tag byte that starts each element, and what follows it.
enum class ElementType : u32 { literal, copy_1, copy_2, copy_4 };

namespace element {
inline constexpr Field type{0, 2};
inline constexpr Field length{2, 6};  ///< Less one.
/// A literal whose `length` is this plus n has its true one in the next n + 1 bytes.
inline constexpr u32 long_literal = 60;
inline constexpr Field copy_1_length{2, 3};
inline constexpr u32 copy_1_min_length = 4;
inline constexpr Field copy_1_offset_high{5, 3};
inline constexpr Field copy_1_offset_low{8, 8};
inline constexpr Field copy_2_offset{8, 16};
}  // namespace element

/// The framing format, sections 1 and 4.
namespace chunk {
inline constexpr Field type{0, 8};
inline constexpr Field length{8, 24};
inline constexpr u32 header_bytes = 4;
inline constexpr u32 checksum_bytes = 4;
inline constexpr u32 compressed = 0x00;
inline constexpr u32 uncompressed = 0x01;
inline constexpr u32 first_skippable = 0x80;
inline constexpr u32 stream_identifier = 0xFF;
inline constexpr u32 max_output = 65536;
}  // namespace chunk

/// The whole of that chunk, which starts every stream.
inline constexpr std::string_view stream_identifier{"\xFF\x06\0\0sNaPpY", 10};

/// Section 3: a checksum is a CRC-32C, rotated right by 15 bits, plus this.
inline constexpr u32 checksum_mask_delta = 0xA282EAD8;
inline constexpr u32 checksum_rotation = 15;

}  // namespace billow::codec::snappy
