#pragma once

/// Resolving one tile of output in workgroup memory.
///
/// Each byte of the tile gets a cell. A cell holds its byte, or the position of an equal byte. Each
/// lane replaces a position by what that other cell holds, until it has a byte:
///
///     position   0   1   2   3   4   5
///     at first   a   b  ->0 ->1 ->2 ->3      two literals, and a match of offset 2
///     one step   a   b   a   b  ->0 ->1
///     two steps  a   b   a   b   a   b
///
/// Every write leaves a cell right, so a stale read is still right. Relaxed atomics therefore
/// suffice, and no lane waits for another.

#include <functional>

#include "codec/lz/resolve.hpp"

namespace billow::codec {

/// A cell below `known` is a place in its own tile. From there up to `far`, its low byte is the
/// value. Any other is `far` plus a position before the tile.
inline constexpr u32 known = tile_bytes;
inline constexpr u32 far = 2 * tile_bytes;

using Cells = std::vector<Val<u32>>;

/// The cell of the byte at `position`, from the word that holds it.
inline Val<u32> cell_from_word(const Val<u32>& word, const Val<u32>& position) {
  return known | ((word >> (8 * position)) & 0xFF);
}

/// How a tile gets a byte that lies before it in the job's output.
struct EarlierBytes {
  std::function<Val<u32>(const Val<u32>& position)> load;
  bool gives_cells = false;  ///< Or else the word that holds the byte.
};

/// Walks a job's sequences, one tile after another.
class Tile {
 public:
  /// The first tile will start at `position`, which is a multiple of 4.
  Tile(const Parameters<TileSources>& bindings, const JobOutput& output, const Val<u32>& position);

  /// A narrow workgroup has shorter tiles.
  u32 bytes() const { return bytes_; }

  /// The places in a tile of this lane's cells. Neighbouring lanes have neighbouring ones, which
  /// mostly point at neighbours too.
  static std::vector<Val<u32>> places(u32 bytes);

  /// This lane's cells of the tile at `position`, of which none points into it. A barrier must come
  /// between two calls.
  Cells resolve(const Val<u32>& position, const EarlierBytes& earlier);
  /// After a barrier, any lane's.
  Val<u32> cell(const Val<u32>& place) const { return cells_.unchecked(place); }

 private:
  void clear_marks() const;
  void check_offset(const Sequence& sequence) const;
  void mark(const Val<u32>& position, const Sequence& sequence, const Val<u32>& begin) const;
  void mark_sequences(const Val<u32>& position) const;
  Val<u32> source_at(const Val<u32>& place) const;
  Val<u32> cell_before_frame(const Val<u32>& frame, const Val<u32>& back) const;
  void take_from_history(const Val<u32>& position, std::vector<Var<u32>>& sources) const;
  void gather(const Val<u32>& position, const EarlierBytes& earlier,
              std::span<Var<u32>> sources) const;
  void follow(std::span<Var<u32>> cells, std::span<const Val<u32>> places) const;

  const Parameters<TileSources>& bindings_;
  u32 bytes_;
  JobOutput output_;
  Val<bool> has_many_frames_;
  SharedArray<u32> cells_;     ///< At first, the step of each run at its marked places.
  SharedArray<u32> marks_;     ///< One bit a byte, set where a run or a row of 32 starts.
  Shared<u32> needs_history_;  ///< Whether a match of the tile reaches before its frame or its job.
  Shared<u32> next_first_;
  Var<u32> first_;  ///< The sequence that holds the tile's first byte.
};

}  // namespace billow::codec
