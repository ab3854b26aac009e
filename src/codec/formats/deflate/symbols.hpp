#pragma once

#include "codec/bits/input_cache.hpp"
#include "codec/formats/deflate/block_codes.hpp"
#include "codec/formats/deflate/kernels.hpp"
#include "codec/lz/segments.hpp"

namespace billow::codec::deflate {

inline void move_to_bit(Var<Cursor>& cursor, const Val<u32>& position) {
  cursor.at = position >> 3;
  cursor.bit = position & 7;
}

/// The phase that follows the block at the cursor.
inline Val<Phase> phase_after_block(const Walk& walk) {
  return select(walk.state<State>().is_last_block != 0, Val<Phase>(Phase::trailer), Phase::block);
}

/// Decodes the symbols of a block by lane speculation.
class SymbolDecoder {
 public:
  SymbolDecoder(Span& span, const BlockCodes& codes);

  /// Decodes what the lanes cover, or as far as the block's end or the first token from bit `until`
  /// on.
  void step(const Val<bool>& is_fixed, const Val<u32>& until);

 private:
  template <class OnLiteral, class OnMatch>
  Val<ParsedSegment> parse(const Val<u32>& entry, const Val<u32>& limit, const Val<u32>& input_end,
                           const Val<bool>& joins_blocks, const OnLiteral& on_literal,
                           const OnMatch& on_match) const;

  Span& span_;
  const BlockCodes& codes_;
  InputCache cache_;
  Var<u32> reach_;  ///< The bits that the next step covers: few, after a short block.
};

}  // namespace billow::codec::deflate
