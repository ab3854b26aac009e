#pragma once

#include "codec/bits/input_window.hpp"
#include "codec/deflate/block_codes.hpp"
#include "codec/lz/span.hpp"

namespace billow::codec::deflate {

/// The cursor as a position in bits.
inline Val<u32> bit_position(const Val<Cursor>& cursor) {
  return 8 * cursor.at + cursor.bit;
}

inline void move_to_bit(Var<Cursor>& cursor, const Val<u32>& position) {
  cursor.at = position >> 3;
  cursor.bit = position & 7;
}

/// The phase that follows the block at the cursor.
inline Val<Phase> phase_after_block(const Val<Cursor>& cursor) {
  return select(cursor.last_block != 0, Val<Phase>(Phase::trailer), Phase::block);
}

/// Decodes the symbols of a block by lane speculation, a window at a time.
class SymbolDecoder {
 public:
  SymbolDecoder(Span& span, const BlockCodes& codes);

  /// Decodes the next window, or as far as the block's end.
  void step(const Val<bool>& is_fixed);

 private:
  /// A stop of `finished` is the end of the block.
  BILLOW_STRUCT(Stretch, (u32, exit), (Stop, stop), (u32, bytes), (u32, literals), (u32, matches));

  template <class OnLiteral, class OnMatch>
  Val<Stretch> parse(const Val<u32>& entry, const Val<u32>& limit, const Val<u32>& input_end,
                     const Val<bool>& joins_blocks, const OnLiteral& on_literal,
                     const OnMatch& on_match) const;

  Span& span_;
  const BlockCodes& codes_;
  InputWindow window_;
  Var<u32> reach_;  ///< The bits that the next window covers. After a short block it is short.
};

}  // namespace billow::codec::deflate
