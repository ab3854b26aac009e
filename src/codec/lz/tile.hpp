#pragma once

/// Resolving one tile in workgroup memory. Each byte gets a cell: its value, or the position of an
/// earlier byte that it copies. Whatever a cell holds at any time is true, so lanes can shorten
/// each other's chains with relaxed atomics, and none waits for another.

#include <functional>

#include "codec/lz/job_output.hpp"
#include "codec/lz/kernels.hpp"
#include "codec/lz/sequence.hpp"

namespace billow::codec {

/// Set in a cell whose low byte is the value.
inline constexpr u32 known = 1U << 31;

/// What resolve reads, and where it reports a bad offset.
struct TileBindings {
  In<Setup> setup;
  In<PackedSequence> sequences;
  In<u32> literals;
  In<FrameEnd> frames;
  In<u32> window;
  In<u32> context;
  InOut<Verdict> verdicts;
};

/// How a tile gets the cell of a byte that lies before it in the job's output. The load is apart
/// from its use, so that several can be in flight.
struct EarlierBytes {
  std::function<Val<u32>(const Val<u32>& position)> load;
  std::function<Val<u32>(const Val<u32>& loaded, const Val<u32>& position)> cell;
};

/// Walks a job's sequences, one tile after another.
class Tile {
 public:
  /// The first tile will start at `position`.
  Tile(const TileBindings& bindings, const JobOutput& output, const Val<u32>& position);

  /// Fills the cells of the tile at `position`. A barrier must come between the last `follow` of
  /// one tile and this call for the next.
  void expand(const Val<u32>& position, const EarlierBytes& earlier);

  /// The cells at these places in the tile, once no pointer of theirs leads into it.
  std::vector<Val<u32>> follow(const Val<u32>& position, const std::vector<Val<u32>>& places) const;

 private:
  void clear_marks() const;
  void mark_sequences(const Val<u32>& position);
  void check_offset(const Sequence& sequence) const;
  Sequence sequence_at(const Val<u32>& place) const;
  void fill_cells(const Val<u32>& position, const Val<u32>& first_place,
                  const EarlierBytes& earlier) const;
  void fill_from_history(const Val<u32>& position, const Val<u32>& floor) const;
  Val<u32> byte_before_frame(const Val<u32>& frame, const Val<u32>& back) const;

  TileBindings bindings_;
  JobOutput output_;
  Val<Setup> setup_;
  Val<u32> dictionary_bytes_;
  SharedArray<u32> cells_;
  SharedArray<u32> begins_;  ///< One bit a byte, set where a sequence begins.
  SharedArray<u32>
      holders_;  ///< The sequence that holds each 32nd byte, and the byte after the tile.
  Shared<u32> needs_history_;  ///< Whether a match of the tile reaches before its frame or its job.
  Var<u32> first_;             ///< The sequence that holds the tile's first byte.
};

}  // namespace billow::codec
