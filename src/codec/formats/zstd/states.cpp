#include "codec/formats/zstd/states.hpp"

namespace billow::codec::zstd {
namespace {

/// The extra bits of an offset and of two lengths, and the bits of three states.
constexpr u32 max_sequence_bits = 31 + 16 + 16 + 9 + 9 + 8;
constexpr u32 row_sequences = 16;
/// No scratch has a place above this. Saying so lets a compiler address a row from its first.
constexpr u32 place_mask = ~u32{0} / sizeof(PackedSequence);
constexpr u32 sequences_per_turn = 1024;
constexpr u32 sequences_per_effort = 32;

}  // namespace

StateWalk::StateWalk(LaneSpan& span, const SequenceTables::Place& tables, const LaneArray& memory,
                     Visit visit)
    : span_(span),
      visit_(std::move(visit)),
      tables_(tables, memory),
      bits_(span.input.words(), memory) {}

void StateWalk::begin(const Val<Block>& block, const Val<OutputSizes>& place) {
  bottom_ = 8 * tables_.load(span_, block);
  const Val<u32> top = backward_start(block.end, span_.input.load8(block.end - 1));
  span_.stop_if(top < bottom_, Stop::bad_symbols);
  span_.then([&] {
    Var<u32> word = bits_below(span_.input.words(), top);
    Var<u32> below = top;
    const auto first_entry = [&](Table table) {
      const Val<u32> state = funnel_shl(word, 0, tables_.log(table));
      word <<= tables_.log(table);
      below -= tables_.log(table);
      return tables_.entry(table, state);
    };
    literal_length_ = first_entry(Table::literal_lengths);
    offset_ = first_entry(Table::offsets);
    match_length_ = first_entry(Table::match_lengths);
    bits_.start(below);
    span_.spend(effort::tables);
    left_ = block.sequences;
    next_ = place.sequences;
  });
}

void StateWalk::take_turn() {
  take_turn(true);
}

void StateWalk::take_turn(bool tries_quick_rows) {
  const Val<u32> count = min(left_, sequences_per_turn);
  const Val<u32> end = next_ + count;
  while_([&] { return next_ < end; },
         [&] {
           bits_.reserve(row_sequences * max_sequence_bits);
           if (tries_quick_rows) {
             if_(
                 end - next_ >= row_sequences && [&] { return try_quick_row(); },
                 [&] {
                   next_ += row_sequences;
                   continue_();
                 });
           }
           const Val<u32> row_end = min(next_ + row_sequences, end);
           for_(next_, row_end, [&](const Val<u32>& place) { advance(place, false); });
           next_ = row_end;
         });
  left_ -= count;
  span_.spend(count / sequences_per_effort);
  // The last sequence moves no state, so the stream ends with its extra bits.
  span_.stop_if(left_ == 0 && bits_.top() + last_state_bits_ != bottom_, Stop::bad_symbols);
}

/// Nearly every sequence has fewer than 32 extra bits, and one shift then passes them all. If one
/// in the row has more, this puts the states back and returns false.
Val<bool> StateWalk::try_quick_row() {
  const States before{literal_length_, offset_, match_length_, bits_.low()};
  Var<u32> any_sums;
  for (u32 step = 0; step < row_sequences; ++step) {
    any_sums |= advance((next_ & place_mask) + step, true);
  }
  const Val<bool> is_right = FseEntry::extra_bits.of(any_sums) < 32;
  if_(!is_right, [&] {
    literal_length_ = before.literal_length;
    offset_ = before.offset;
    match_length_ = before.match_length;
    bits_.go_back(before.low);
  });
  return is_right;
}

/// Returns the sum of the sequence's three entries.
Val<u32> StateWalk::advance(const Val<u32>& place, bool is_quick) {
  const States now{literal_length_, offset_, match_length_, bits_.low()};
  const Val<u32> lengths = now.literal_length + now.match_length;
  const Val<u32> sums = lengths + now.offset;
  constexpr u32 extra_bits = FseEntry::extra_bits.first;
  // The lengths have 32 extra bits only if they are too long for a block.
  const Val<u32> word = is_quick ? bits_.peek(sums >> extra_bits)
                                 : bits_.peek(now.offset >> extra_bits, lengths >> extra_bits);
  last_state_bits_ = FseEntry::state_bits.of(sums);
  bits_.skip(FseEntry::extra_bits.of(sums) + last_state_bits_);
  literal_length_ = tables_.entry_after(now.literal_length, word);
  match_length_ = tables_.entry_after(now.match_length, word << now.literal_length);
  offset_ = tables_.entry_after(now.offset, word << lengths);
  visit_(now, place);
  return sums;
}

}  // namespace billow::codec::zstd
