#pragma once

/// The last two stages of compression. A format says what pieces each block's output is made of:
/// header fields, its body, and any of its input that is stored. A scan of their sizes gives each
/// block its place, and then one kernel for all formats copies the pieces there.

#include <functional>

#include "codec/bits/field.hpp"
#include "codec/lz/blocks.hpp"

namespace billow::codec {

inline constexpr u32 max_pieces = 16;

/// The `source` of a `pattern` is four bytes that repeat. That of the others is a place.
enum class PieceKind : u32 { pattern, input, body };
BILLOW_STRUCT(OutputPiece, (PieceKind, kind), (u32, source), (u32, bytes));
BILLOW_STRUCT(BlockLayout, (u32, output), (u32, pieces));

/// What one wave tells the next: the bytes of output, and as in `FramedBlock`.
BILLOW_STRUCT(PackProgress, (u32, output), (u32, unmatched_before));

/// What a format's function for framing knows of a block. One lane runs it.
struct FramedBlock {
  Val<InputBlock> block;
  Val<BlockBody> body;
  Val<u32> variant;
  Val<bool> has_checksum;
  Val<u32> checksum;  ///< If the block closes its frame.
  Val<u32>
      frame_bytes;  ///< Modulo 2^32. Of a stream that is one frame, those up to this slab's end.
  Val<u32> unmatched_before;  ///< The bytes of its chunk between the last match and its start.

  Val<bool> opens_frame() const { return has(block.flags, block_flag::opens_frame); }
  Val<bool> closes_frame() const { return has(block.flags, block_flag::closes_frame); }
};

/// The output of one block, as it is being listed.
class PieceList {
 public:
  PieceList(const Array<OutputPiece>& pieces, const Val<u32>& first, const Val<InputBlock>& block)
      : pieces_(pieces), first_(first), block_(block) {}

  /// A little-endian number of up to four bytes.
  void put(const Val<u32>& value, const Val<u32>& bytes) { add(PieceKind::pattern, value, bytes); }
  void put_text(std::string_view bytes);
  void repeat(u32 byte, const Val<u32>& count) {
    add(PieceKind::pattern, byte * 0x01010101, count);
  }
  /// `begin` counts from the block's start, and wraps below it for earlier bytes of its chunk.
  void copy_input(const Val<u32>& begin, const Val<u32>& bytes) {
    add(PieceKind::input, block_.input + begin, bytes);
  }
  void copy_body(const Val<u32>& bytes) {
    add(PieceKind::body, 4 * first_scratch_word(block_), bytes);
  }

  Val<u32> count() const { return count_; }
  Val<u32> bytes() const { return bytes_; }

 private:
  void add(PieceKind kind, const Val<u32>& source, const Val<u32>& bytes);

  Array<OutputPiece> pieces_;
  Val<u32> first_;
  Val<InputBlock> block_;
  Var<u32> count_;
  Var<u32> bytes_;
};

BILLOW_ARGUMENTS(LayOutArguments, (Val<u32>, variant), (Val<u32>, has_checksum),
                 (Val<u32>, earlier_bytes), (In<InputBlock>, blocks), (In<BlockBody>, bodies),
                 (In<u32>, checksums), (InOut<PackProgress>, progress), (Out<OutputPiece>, pieces),
                 (Out<BlockLayout>, layouts), (InOut<u32>, offsets));

/// It has one workgroup.
using LayOutKernel = TypedKernel<LayOutArguments>;
LayOutKernel lay_out_kernel(const std::string& family,
                            void (*frame)(const FramedBlock& framed, PieceList& output));

BILLOW_ARGUMENTS(PackArguments, (Val<u32>, parts_per_block), (Val<u32>, output_begin),
                 (In<BlockLayout>, layouts), (In<OutputPiece>, pieces), (In<u32>, input),
                 (In<u32>, body_words), (InOut<u32>, output));

/// It has `parts_per_block` workgroups for each block.
const TypedKernel<PackArguments>& pack_pieces();

/// Some lanes that write runs of bytes together, which may start and end anywhere.
struct RunWriter {
  Array<u32> output;
  Val<u32> lane;
  Val<u32> lanes;

  /// `word_at` gives the four bytes from an offset in the run.
  void write(const Val<u32>& to, const Val<u32>& bytes,
             const std::function<Val<u32>(const Val<u32>& offset)>& word_at) const;
  void copy(const Val<u32>& to, const In<u32>& source, const Val<u32>& from,
            const Val<u32>& bytes) const;
};

}  // namespace billow::codec
