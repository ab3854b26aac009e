#pragma once

/// The constants and layouts of Zstandard. Sections are those of RFC 8878.

#include <array>

#include "codec/bits/field.hpp"

namespace billow::codec::zstd {

inline constexpr u32 magic_number = 0xFD2FB528;
inline constexpr u32 dictionary_magic_number = 0xEC30A437;

/// 3.1.1.1.1: the frame header descriptor.
namespace descriptor {
inline constexpr Field dictionary_id{0, 2};
inline constexpr u32 checksum = 0x04;
inline constexpr u32 reserved = 0x08;
inline constexpr u32 single_segment = 0x20;
inline constexpr Field content_size{6, 2};
}  // namespace descriptor

/// 3.1.1.1.2 allows more, but no larger window has offsets that fit a word.
inline constexpr u32 max_window_log = 31;

/// 3.1.1.2.
namespace block_header {
inline constexpr u32 last_block = 1;
inline constexpr Field type{1, 2};
inline constexpr Field size{3, 21};
}  // namespace block_header

enum class BlockType : u32 { raw, rle, compressed, reserved };
inline constexpr u32 max_block_bytes = 128 << 10;

/// 3.1.1.3.1: how a block's literals are coded.
enum class Coding : u32 { raw, rle, huffman, treeless };
inline constexpr u32 jump_table_bytes = 6;

/// 3.1.1.3.2.1: the tables for sequences, in the order of their modes, and how each is given.
enum class Table : u32 { literal_lengths, offsets, match_lengths };
enum class Mode : u32 { predefined, rle, described, repeated };

/// The bounds of each table's distribution, in the order of `Table`.
inline constexpr std::array<u32, 3> max_logs{9, 8, 9};
inline constexpr std::array<u32, 3> table_symbols{36, 32, 53};

inline constexpr u32 min_match = 3;

/// 3.1.1.3.2.1.1. The first codes of each length are the lengths themselves.
inline constexpr u32 plain_literal_codes = 16;
inline constexpr u32 plain_match_codes = 32;
inline constexpr std::array<u32, 20> long_literal_bits{1, 1, 1, 1,  2,  2,  3,  3,  4,  6,
                                                       7, 8, 9, 10, 11, 12, 13, 14, 15, 16};
inline constexpr std::array<u32, 21> long_match_bits{1, 1, 1, 1,  2,  2,  3,  3,  4,  4, 5,
                                                     7, 8, 9, 10, 11, 12, 13, 14, 15, 16};

/// 4.2.1.
inline constexpr u32 max_huffman_bits = 11;
inline constexpr u32 max_weight_log = 6;
/// A header from here up counts weights of four bits each; a lower one is a size in bytes.
inline constexpr u32 direct_weights = 128;

}  // namespace billow::codec::zstd
