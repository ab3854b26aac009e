/// Turns each block's states into sequences. A lane reads the extra bits of a few, and joins a scan
/// for their positions and repeat offsets.

#include "codec/formats/zstd/early_fault.hpp"
#include "codec/formats/zstd/kernels.hpp"
#include "codec/formats/zstd/repeats.hpp"
#include "codec/formats/zstd/sequence_states.hpp"
#include "codec/lz/work_list.hpp"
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

/// A wide workgroup has few others beside it to hide its waits, so it loads each row while it scans
/// the one before.
bool loads_ahead() {
  return workgroup_size() > 128;
}

/// This lane's states in the row of sequences from number `first` on.
void load_row(const Span& span, const Val<Block>& block, const Val<u32>& first,
              std::span<Var<PackedSequence>> packed) {
  const Val<u32> own_first = first + sequences_per_lane * local_index();
  const Val<u32> in_scratch = span.job.first.sequences + span.done.sequences;
  for (u32 step = 0; step < sequences_per_lane; ++step) {
    packed[step] = Val<PackedSequence>{};
    if_(own_first + step < block.sequences,
        [&] { packed[step] = span.bindings.sequences.unchecked(in_scratch + own_first + step); });
  }
}

/// Writes that row, and returns the block's effect up to its end.
Val<Effect> write_row(const Span& span, const Val<Block>& block, const Val<u32>& first,
                      std::span<Var<PackedSequence>> packed, const Val<Effect>& before) {
  const Val<u32> own_first = first + sequences_per_lane * local_index();
  if (!loads_ahead()) {
    load_row(span, block, first, packed);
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

  if (loads_ahead()) {
    load_row(span, block, first + workgroup_size() * sequences_per_lane, packed);
  }
  const Preceding<Effect> scanned = workgroup_exclusive_scan(through.back(), before, then);
  for (u32 step = 0; step < sequences_per_lane; ++step) {
    const Val<Effect> effect = then(scanned.exclusive, through[step + 1]);
    if_(own_first + step < block.sequences, [&] {
      const Val<OutputSizes> before_match = plus(
          span.done, {{effect.bytes - match_lengths[step], effect.literals, own_first + step}});
      span.put_sequence(before_match.sequences,
                        span.sequence_of(before_match, match_lengths[step], effect.repeats.first));
    });
  }
  return scanned.total;
}

void copy_plain_literals(const Span& span, const Val<Literals>& literals) {
  const Val<u32> repeated = span.input.load8(literals.begin) * 0x01010101;
  span.put_literals(literals.count, [&](const Val<u32>& offset) {
    return select(literals.coding == Coding::raw, span.input.load32(literals.begin + offset),
                  repeated);
  });
}

/// Returns the bytes that the block produces.
Val<u32> write_block(Span& span, const Val<Block>& block) {
  if_(block.literals.coding <= Coding::rle, [&] { copy_plain_literals(span, block.literals); });
  Var<Effect> so_far = Val<Effect>{{.repeats = span.state<State>().repeats}};
  std::vector<Var<PackedSequence>> packed(sequences_per_lane);
  if (loads_ahead()) {
    load_row(span, block, 0, packed);
  }
  for_(0, block.sequences, workgroup_size() * sequences_per_lane, [&](const Val<u32>& first) {
    so_far = write_row(span, block, first, packed, so_far);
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
  const Val<u32> fault = parallel::on_one_lane<u32>([&] {
    const Val<u32> job = span.bindings.starts[span.number].job;
    return max(span.bindings.notes[job], span.bindings.notes[span.bindings.jobs.size() + job]);
  });
  // A whole job ends where its split has.
  span.run(
      [&] {
        early_fault::obey(fault, span);
        span.then([&] { step(span, visitor); });
      },
      max_split_steps);
}

}  // namespace

const SpanKernels& write_sequences() {
  static const SpanKernels kernels("zstd_sequences",
                                   {{{.workgroup_size = 32, .resident_groups = 24},
                                     {.workgroup_size = 128, .resident_groups = 8},
                                     {.workgroup_size = 256, .resident_groups = 4}}},
                                   {}, write_span);
  return kernels;
}

}  // namespace billow::codec::zstd
