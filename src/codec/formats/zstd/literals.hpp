#pragma once

/// The literals section of each block (RFC 8878, 3.1.1.3.1), where that is Huffman coded.

#include "codec/bits/backward_reader.hpp"
#include "codec/formats/zstd/huffman.hpp"
#include "codec/formats/zstd/lane_span.hpp"

namespace billow::codec::zstd {

/// One lane decodes one of each block's four streams.
class LiteralDecoder final : public SectionDecoder {
 public:
  static constexpr u32 streams = 4;
  /// It is odd, which spreads the lanes over the banks. The code borrows the reader's part.
  static constexpr u32 memory_words = HuffmanCode::memory_words + BackwardReader::memory_words;

  LiteralDecoder(LaneSpan& span, const Val<u32>& stream, const LaneArray& memory,
                 const InOut<u32>& literals);

  Val<bool> has_work_in(const Val<Block>& block) const override;
  void begin(const Val<Block>& block, const Val<OutputSizes>& place) override;
  void take_turn() override;
  Val<bool> is_in_a_block() const override { return next_ != end_; }

 private:
  void start_stream(const Val<Literals>& literals, const Val<u32>& begin, const Val<u32>& place);
  Val<u32> decode_word(Var<u32>& high, Var<u32>& low);
  void decode_up_to(const Val<u32>& end);

  LaneSpan& span_;
  Val<u32> stream_;
  InOut<u32> literals_;
  HuffmanCode code_;
  BackwardReader bits_;
  Var<u32> loaded_;  ///< The source of the code. None is at zero.
  Var<u32> code_end_;
  Var<u32> bottom_;  ///< The stream's lowest bit.
  Var<u32> next_;    ///< These two are places in the scratch.
  Var<u32> end_;
};

}  // namespace billow::codec::zstd
