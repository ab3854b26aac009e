/// The walk of each block's three states (RFC 8878, 3.1.1.3.2.1.2). They never fall into step after
/// a wrong start, so it is serial, and does nothing that can be left for later. One lane walks a
/// span, and a few share a workgroup, and so each instruction.

#include <algorithm>

#include "codec/bits/backward_reader.hpp"
#include "codec/formats/zstd/kernels.hpp"
#include "codec/formats/zstd/sequence_states.hpp"
#include "codec/formats/zstd/sequence_tables.hpp"

namespace billow::codec::zstd {
namespace {

constexpr u32 max_lanes = 8;
/// The extra bits of an offset and of two lengths, and the bits of three states.
constexpr u32 max_sequence_bits = 31 + 16 + 16 + 9 + 9 + 8;
constexpr u32 unrolled = 16;
/// After this many sequences, lanes that have ended a block get to start their next.
constexpr u32 turn = 1024;
constexpr u32 sequences_per_effort = 32;

/// The more lanes share an instruction, the longer each waits for the others. So they are as few as
/// will fill the memory of a multiprocessor with a workgroup for each of its four schedulers.
u32 walking_lanes() {
  constexpr u32 lane_bytes = 4 * (SequenceTables::memory_words + BackwardReader::memory_words);
  return std::clamp(
      std::min(target().multiprocessor_bytes / 4, target().workgroup_bytes) / lane_bytes, 2U,
      max_lanes);
}

class StateWalk {
 public:
  using Visit = std::function<void(const States&, const Val<u32>& place)>;

  explicit StateWalk(Span& span)
      : span_(span), tables_(walking_lanes()), bits_(span.input.words(), walking_lanes()) {}

  Val<bool> is_in_a_block() const { return left_ != 0; }

  void begin(const Val<Block>& block) {
    if_(block.sequences != 0, [&] {
      bottom_ = 8 * tables_.load(span_, block);
      const Val<u32> top = backward_start(block.end, span_.input.load8(block.end - 1));
      span_.stop_if(top < bottom_, Stop::bad_symbols);
      span_.then([&] {
        bits_.start(top);
        bits_.reserve(max_sequence_bits);
        literal_length_ = first_entry(Table::literal_lengths);
        offset_ = first_entry(Table::offsets);
        match_length_ = first_entry(Table::match_lengths);
        span_.spend(effort::tables);
        left_ = block.sequences;
        next_ = span_.job.first.sequences + span_.done.sequences;
      });
    });
  }

  /// `visit` gets each sequence, and its place in the scratch.
  void take_turn(const Visit& visit) {
    const Val<u32> count = min(left_, turn);
    const Val<u32> rows_end = next_ + (count & ~(unrolled - 1));
    const Val<u32> end = next_ + count;
    for_(next_, rows_end, unrolled, [&](const Val<u32>& first) {
      bits_.reserve(unrolled * max_sequence_bits);
      for (u32 step = 0; step < unrolled; ++step) {
        advance(visit, first + step);
      }
    });
    bits_.reserve(unrolled * max_sequence_bits);
    for_(rows_end, end, [&](const Val<u32>& place) { advance(visit, place); });
    next_ = end;
    left_ -= count;
    span_.spend(count / sequences_per_effort);
    // The last sequence moves no state, so the stream ends with its extra bits.
    span_.stop_if(left_ == 0 && bits_.top() + last_state_bits_ != bottom_, Stop::bad_symbols);
  }

 private:
  Val<u32> first_entry(Table table) {
    const Val<u32> state = funnel_shl(bits_.peek(0, 0), 0, tables_.log(table));
    bits_.skip(tables_.log(table));
    return tables_.entry(table, state);
  }

  void advance(const Visit& visit, const Val<u32>& place) {
    const States now{literal_length_, offset_, match_length_, bits_.top()};
    const Val<u32> lengths = now.literal_length + now.match_length;
    const Val<u32> sums = lengths + now.offset;
    // The lengths have 32 extra bits only if they are too long for a block.
    const Val<u32> word =
        bits_.peek(now.offset >> FseEntry::extra_bits.first, lengths >> FseEntry::extra_bits.first);
    last_state_bits_ = FseEntry::state_bits.of(sums);
    bits_.skip(FseEntry::extra_bits.of(sums) + last_state_bits_);
    literal_length_ = tables_.entry_after(now.literal_length, word);
    match_length_ = tables_.entry_after(now.match_length, word << now.literal_length);
    offset_ = tables_.entry_after(now.offset, word << lengths);
    visit(now, place);
  }

  Span& span_;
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

void write_states(Span& span) {
  StateWalk walk(span);
  const Visitor visitor{[&](const Val<Block>& block) {
                          walk.begin(block);
                          return Val<u32>(0);
                        },
                        [&](const Val<u32>&) { span.done.frames += 1; }};
  span.run_ahead([&] {
    if_(!walk.is_in_a_block(), [&] { step(span, visitor); });
    if_(walk.is_in_a_block(), [&] {
      walk.take_turn([&](const States& states, const Val<u32>& place) {
        span.bindings.sequences.unchecked(place) = states.pack();
      });
    });
    span.go_on_with_step(walk.is_in_a_block());
  });
}

void measure(Span& span) {
  StateWalk walk(span);
  const auto measure_block = [&](const Val<Block>& block) {
    Var<u32> bytes;
    Var<u32> literals;
    walk.begin(block);
    while_([&] { return walk.is_in_a_block(); },
           [&] {
             walk.take_turn([&](const States& states, const Val<u32>&) {
               const SequenceValues values = values_of(states, span.input.words());
               bytes = add_sat(bytes, values.literal_length + values.match_length);
               literals += values.literal_length;
             });
           });
    return block_bytes(span, block, bytes, literals);
  };
  span.run([&] { step(span, {measure_block, std::bind_front(&Span::end_frame, &span)}); });
}

}  // namespace

const SpanKernel& walk_states() {
  static const SpanKernel kernel =
      lane_span_kernel("zstd_states", {.workgroup_size = max_lanes}, walking_lanes, write_states);
  return kernel;
}

const SpanKernel& measure_spans() {
  static const SpanKernel kernel =
      lane_span_kernel("zstd_measure", {.workgroup_size = max_lanes}, walking_lanes, measure);
  return kernel;
}

}  // namespace billow::codec::zstd
