#pragma once

/// The walk of each block's three states (RFC 8878, 3.1.1.3.2.1.2). They never fall into step after
/// a wrong start, so it is serial, and does nothing that can be left for later.

#include "codec/bits/backward_reader.hpp"
#include "codec/formats/zstd/sequence_states.hpp"
#include "codec/formats/zstd/sequence_tables.hpp"

namespace billow::codec::zstd {

class StateWalk final : public SectionDecoder {
 public:
  /// Gets each sequence, and its place in the scratch.
  using Visit = std::function<void(const States&, const Val<u32>& place)>;

  /// Beside the tables' entries. The bits come after the tables, so their reader and builder share.
  static constexpr u32 memory_words =
      std::max(BackwardReader::memory_words, FseBuilder::memory_words);

  StateWalk(LaneSpan& span, const SequenceTables::Place& tables, const LaneArray& memory,
            Visit visit);

  Val<bool> has_work_in(const Val<Block>& block) const override { return block.sequences != 0; }
  void begin(const Val<Block>& block, const Val<OutputSizes>& place) override;
  /// It may visit a sequence twice, and then only the second visit is right.
  void take_turn() override;
  /// The same, a little more slowly, with one visit for each.
  void take_exact_turn() { take_turn(false); }
  Val<bool> is_in_a_block() const override { return left_ != 0; }

 private:
  void take_turn(bool tries_quick_rows);
  Val<bool> try_quick_row();
  Val<u32> advance(const Val<u32>& place, bool is_quick);

  LaneSpan& span_;
  Visit visit_;
  SequenceTables tables_;
  BackwardReader bits_;
  Var<u32> bottom_;
  Var<u32> left_;
  Var<u32> next_;
  Var<u32> literal_length_;
  Var<u32> offset_;
  Var<u32> match_length_;
  Var<u32> last_state_bits_;
};

}  // namespace billow::codec::zstd
