#pragma once

/// Frames, blocks, and the headers of a block's two sections (RFC 8878, 3.1.1).

#include "codec/entropy/table_source.hpp"
#include "codec/formats/zstd/spec.hpp"
#include "codec/lz/walk.hpp"

namespace billow::codec::zstd {

/// Where the four tables in force are described. The `detail` of the Huffman table is 1 if there is
/// one, and that of each other is the modes of the block that described it.
BILLOW_STRUCT(Tables, (TableSource, huffman), (TableSource, literal_lengths),
              (TableSource, offsets), (TableSource, match_lengths));
/// The three repeat offsets, the most recent first.
BILLOW_STRUCT(Repeats, (u32, first), (u32, second), (u32, third));
/// What one block leaves to the next.
BILLOW_STRUCT(State, (Tables, tables), (Repeats, repeats));

/// `count` literals, from the input between `begin` and `end`.
BILLOW_STRUCT(Literals, (Coding, coding), (u32, count), (u32, begin), (u32, end),
              (u32, has_four_streams));

/// A block whose input is all there. A raw or RLE block is one with literals alone. The sequences'
/// table descriptions start at `descriptions`, and `tables` says where those in force are found.
BILLOW_STRUCT(Block, (Literals, literals), (u32, sequences), (u32, modes), (u32, descriptions),
              (u32, end), (Tables, tables));

inline Val<u32> mode_of(const Val<u32>& modes, const Val<u32>& table) {
  return (modes >> (6 - 2 * table)) & 3;
}

/// Its three modes are all `repeated`, and so it describes nothing.
inline constexpr TableSource no_table{.detail = 0xFC};
/// How a frame starts, unless a trained dictionary says otherwise (RFC 8878, 3.1.1.5).
inline constexpr State first_state{.tables = {{}, no_table, no_table, no_table},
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
/// The same with no visitor. It counts the literals, the sequences and the frames.
void count_step(Walk& walk);
/// The same with no look inside a block, so that it counts nothing and keeps no tables.
void skim_step(Walk& walk);
/// Takes up to `most` of those steps in a tighter loop, and calls `after_each`. It passes only
/// valid blocks that are not their frame's last, and so changes nothing but the position.
void skim_inner_blocks(Walk& walk, const Val<u32>& most, const std::function<void()>& after_each);

}  // namespace billow::codec::zstd
