/// Turns each block's states into sequences. A lane reads the extra bits of a few, and joins a scan
/// for their positions and repeat offsets.
#include "codec/formats/zstd/kernels.hpp"
#include "codec/formats/zstd/repeats.hpp"
#include "codec/formats/zstd/sequence_states.hpp"
#include "parallel/workgroup.hpp"

namespace billow::codec::zstd {
namespace {

constexpr u32 sequences_per_lane = 4;

/// What a run of sequences does.
BILLOW_STRUCT(Effect, (u32, bytes), (u32, literals), (Repeats, repeats));

Val<Effect> then(const Val<Effect>& earlier, const Val<Effect>& later) {
  return {{earlier.bytes + later.bytes, earlier.literals + later.literals,
           compose(earlier.repeats, later.repeats)}};
}

/// Writes a row of sequences from number `first` on, and returns the block's effect up to its end.
Val<Effect> write_row(const Span& span, const Val<Block>& block, const Val<u32>& first,
                      const Val<Effect>& before) {
  const Val<u32> own_first = first + sequences_per_lane * local_index();
  const Val<u32> in_scratch = span.job.first.sequences + span.done.sequences;
  std::vector<Var<PackedSequence>> packed(sequences_per_lane);
  for (u32 step = 0; step < sequences_per_lane; ++step) {
    if_(own_first + step < block.sequences,
        [&] { packed[step] = span.bindings.sequences.unchecked(in_scratch + own_first + step); });
  }

  std::vector<Val<u32>> match_lengths;
  std::vector<Val<Effect>> through{constant(Effect{.repeats = same_repeats})};
  for (u32 step = 0; step < sequences_per_lane; ++step) {
    const SequenceValues values = values_of(States::unpack(packed[step]), span.input.words());
    const Val<Effect> so_far = through.back();
    const Val<Effect> with{
        {so_far.bytes + values.literal_length + values.match_length,
         so_far.literals + values.literal_length,
         repeats_after(so_far.repeats, values.offset_value, values.literal_length)}};
    match_lengths.push_back(values.match_length);
    through.push_back(select(own_first + step < block.sequences, with, so_far));
  }

  const Preceding<Effect> scanned = workgroup_exclusive_scan(through.back(), before, then);
  for (u32 step = 0; step < sequences_per_lane; ++step) {
    const Val<Effect> effect = then(scanned.exclusive, through[step + 1]);
    if_(own_first + step < block.sequences, [&] {
      span.put_match(plus(span.done, {{effect.bytes - match_lengths[step], effect.literals,
                                       own_first + step}}),
                     match_lengths[step], effect.repeats.first);
    });
  }
  return scanned.total;
}

/// Returns the bytes that the block produces.
Val<u32> write_block(Span& span, const Val<Block>& block) {
  Var<Effect> so_far = Val<Effect>{{.repeats = span.state<State>().repeats}};
  for_(0, block.sequences, workgroup_size() * sequences_per_lane, [&](const Val<u32>& first) {
    so_far = write_row(span, block, first, so_far);
    break_if(so_far.bytes > span.cursor.frame.max_block);
  });
  const Val<u32> bytes = block_bytes(span, block, so_far.bytes, so_far.literals);
  span.need_room({{.bytes = bytes}});
  span.then([&] { span.state<State>().repeats = so_far.repeats; });
  return bytes;
}

void write_span(Span& span) {
  if_(span.number != span.job.first_span,
      [&] { span.state<State>().repeats = constant(same_repeats); });
  const Visitor visitor{[&](const Val<Block>& block) { return write_block(span, block); },
                        [&](const Val<u32>& checksum) { span.end_frame(checksum); }};
  span.run([&] { step(span, visitor); });
}

}  // namespace

const SpanKernels& write_sequences() {
  static const SpanKernels kernels("zstd_sequences",
                                   {{{.workgroup_size = 32, .resident_groups = 32},
                                     {.workgroup_size = 128, .resident_groups = 8},
                                     {.workgroup_size = 256, .resident_groups = 4}}},
                                   {}, write_span);
  return kernels;
}

}  // namespace billow::codec::zstd
