#pragma once

/// zstd's kernels, in the order in which they run. Those of entropy.hpp come between the split and
/// the sequences.

#include "codec/lz/direct.hpp"
#include "codec/lz/span.hpp"

namespace billow::codec::zstd {

/// A span ends with each block that takes its job past a multiple of this much input, or of this
/// much output as far as headers tell.
inline constexpr u32 span_input = 4 << 10;
inline constexpr u32 span_output = 32 << 10;

BILLOW_ARGUMENTS(DictionaryArguments, (In<u32>, context), (Val<u32>, begin), (Val<u32>, end),
                 (Out<Dictionary>, dictionary));
BILLOW_ARGUMENTS(ClaimArguments, (In<Setup>, setup), (In<u32>, input), (InOut<Job>, jobs),
                 (InOut<OutputSizes>, claimed));
BILLOW_ARGUMENTS(OrderArguments, (In<u32>, unordered), (Out<u32>, work));
BILLOW_ARGUMENTS(PrefetchArguments, (In<Job>, jobs), (In<u32>, input), (InOut<u32>, faults));
BILLOW_ARGUMENTS(ChainArguments, (In<Job>, jobs), (In<SpanStart>, starts), (InOut<SpanEnd>, ends));
BILLOW_ARGUMENTS(RebaseArguments, (In<u32>, work), (In<Job>, jobs), (In<SpanStart>, starts),
                 (In<SpanEnd>, ends), (InOut<PackedSequence>, sequences),
                 (InOut<FrameEnd>, frames));

/// Finds the entropy tables, the repeat offsets and the content of a trained dictionary. If that is
/// not valid, the result is all zeros.
const TypedKernel<DictionaryArguments>& read_dictionary();

/// In place of all that follow: copies a chunk that is one frame of raw blocks, with no checksum.
const DirectKernel& copy_stored_chunks();

/// Gives each job as much of the arena as its headers ask for, or defers it.
const TypedKernel<ClaimArguments>& claim_room();
/// Reads all of one job's input, so that the hops from header to header find it in the cache.
const TypedKernel<PrefetchArguments>& prefetch_input();
inline constexpr u32 prefetch_stride = 64;
/// Cuts jobs into spans. Headers tell where each span's literals and sequences go.
const SplitKernel& split_spans();
/// Two workgroups list the spans: by their sequences, and then by their literals, with the most
/// first. Those that share a workgroup then end together, and none is left running alone at the
/// end.
const TypedKernel<OrderArguments>& order_spans();
/// Turns the states into sequences, and copies the other literals. Unless a span is its job's
/// first, positions count from its own start, and offsets may refer to the repeat offsets that it
/// has yet to learn.
const SpanKernels& write_sequences();
/// Finds the repeat offsets at the end of each span.
const TypedKernel<ChainArguments>& chain_repeats();
/// Puts the true positions and offsets into the sequences of later spans.
const TypedKernel<RebaseArguments>& rebase_spans();

}  // namespace billow::codec::zstd
