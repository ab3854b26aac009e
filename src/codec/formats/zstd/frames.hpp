#pragma once

/// Frames, blocks, and the headers of a block's two sections (RFC 8878, 3.1.1).

#include "codec/lz/walk.hpp"

namespace billow::codec::zstd {

enum class Coding : u32 { raw, rle, huffman, treeless };

/// `count` literals, from the input between `begin` and `end`.
BILLOW_STRUCT(Literals, (Coding, coding), (u32, count), (u32, begin), (u32, end),
              (u32, has_four_streams));

/// A block whose input is all there. A raw or RLE block is one with literals alone. The sequences'
/// table descriptions start at `descriptions`, and `tables` says where those in force are found.
BILLOW_STRUCT(Block, (Literals, literals), (u32, sequences), (u32, modes), (u32, descriptions),
              (u32, end), (Tables, tables));

/// How one of the sequences' three tables is given.
enum class Mode : u32 { predefined, rle, described, repeated };

/// The tables in the order of their modes and descriptions.
enum class Table : u32 { literal_lengths, offsets, match_lengths };

inline Val<u32> mode_of(const Val<u32>& modes, const Val<u32>& table) {
  return (modes >> (6 - 2 * table)) & 3;
}

/// Sources that describe nothing. That of a Huffman table has a `detail` of 1 if there is one.
inline constexpr TableSource no_table{.detail = 0xFC};
inline constexpr Dictionary no_dictionary{.tables = {{}, no_table, no_table, no_table},
                                          .repeats = {1, 4, 8}};

struct Visitor {
  /// Returns the bytes that the block produces, or zero if it does not know. It may stop the walk,
  /// which then stays before the block.
  std::function<Val<u32>(const Val<Block>&)> block;
  /// Counts the frame, and may record it.
  std::function<void(const Val<u32>& checksum)> frame_end;
};

/// Passes over one frame header, or one block and any checksum after it.
void step(Walk& walk, const Visitor& visitor);

}  // namespace billow::codec::zstd
