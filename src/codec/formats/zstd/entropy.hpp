#pragma once

/// The kernels for the serial part of zstd: each block's Huffman streams, and the walk of its
/// states.
///
/// Both wait on latency, and the memory for their tables sets how many lanes can work at once. A
/// workgroup is at most one subgroup. Its task is a few spans, each with one lane or with four.

#include "codec/formats/zstd/lane_span.hpp"
#include "codec/wave/scratch.hpp"

namespace billow::codec::zstd {

/// `list` is the number of the work list to follow. early_fault.hpp explains `faults`.
BILLOW_ARGUMENTS(LiteralArguments, (Val<u32>, list), (SpanSources, sources), (InOut<u32>, faults),
                 (InOut<u32>, literals));
BILLOW_ARGUMENTS(StateArguments, (SpanSources, sources), (InOut<u32>, faults),
                 (InOut<PackedSequence>, sequences));
BILLOW_ARGUMENTS(CachedStateArguments, (StateArguments, states), (Out<u32>, tables));
BILLOW_ARGUMENTS(MeasureArguments, (SpanSources, sources), (Out<SpanEnd>, ends));

struct EntropyKernels {
  /// Writes the literals that are Huffman coded.
  TypedKernel<LiteralArguments> literals;
  /// Leaves each sequence's `States` in its place. It shares nothing that it writes with the kernel
  /// above, so a device may run the two side by side.
  TypedKernel<StateArguments> states;
  /// The same with the tables in a buffer, and so in the cache. That is slower for each span, but a
  /// device with little workgroup memory can then work on eight times as many.
  TypedKernel<CachedStateArguments> states_from_cache;
  /// In place of those and all that follow: finds what each span produces, with no scratch.
  TypedKernel<MeasureArguments> measure;
};

const EntropyKernels& entropy_kernels();

/// The workgroups that each needs, given the most spans that there may be. `measure` needs as many
/// as `states`.
struct EntropyGroups {
  u64 literals = 0;
  u64 states = 0;
  u64 states_from_cache = 0;
};

EntropyGroups entropy_groups(const Limits& limits, u64 spans);

/// The words of `tables` that `states_from_cache` needs, or zero if `states` is the quicker.
u64 cached_table_words(const Limits& limits, const ScratchSizes& wave);

}  // namespace billow::codec::zstd
