#pragma once

/// The kernels that turn sequences into bytes. tile.hpp explains how.

#include <array>

#include "codec/lz/job_output.hpp"
#include "codec/lz/sequence.hpp"

namespace billow::codec {

/// Resolve works on tiles of at most this many bytes, counted from the word where a job's output
/// starts.
inline constexpr u32 tile_bytes = 4096;
inline constexpr u32 wide_resolve_lanes = tile_bytes / 4;
/// An island is this much of a job's output, from a multiple of it, if no match reaches out of
/// that. Snappy's format does not promise islands, but nearly every compressor makes them.
inline constexpr u32 island_bytes = 64 << 10;

/// Where the bytes of a tile come from, and where a bad offset is reported.
BILLOW_ARGUMENTS(TileSources, (In<Setup>, setup), (In<PackedSequence>, sequences),
                 (In<u32>, literals), (In<FrameEnd>, frames), (In<u32>, window), (In<u32>, context),
                 (InOut<Verdict>, verdicts));

BILLOW_ARGUMENTS(ResolveArguments, (Val<u32>, first_job), (ParsedJobs, parsed),
                 (TileSources, sources), (InOut<u32>, output));
BILLOW_ARGUMENTS(IslandArguments, (Val<u32>, islands_per_job), (ParsedJobs, parsed),
                 (TileSources, sources), (InOut<u32>, output));
BILLOW_ARGUMENTS(AcceptArguments, (In<Verdict>, verdicts), (InOut<Outcome>, outcomes));
/// One of the equal portions in which a spread job is resolved. The earlier ones are done.
BILLOW_ARGUMENTS(Portion, (Val<u32>, number), (Val<u32>, count));
BILLOW_ARGUMENTS(ExpandArguments, (Portion, portion), (Val<u32>, parts_per_job),
                 (ParsedJobs, parsed), (TileSources, sources), (In<u32>, output),
                 (Out<u32>, cells));
BILLOW_ARGUMENTS(CellArguments, (Portion, portion), (Val<u32>, parts_per_job),
                 (Val<u32>, tiles_per_job), (ParsedJobs, parsed), (InOut<u32>, cells),
                 (InOut<Verdict>, verdicts), (InOut<u32>, output));
BILLOW_ARGUMENTS(HeadArguments, (ParsedJobs, parsed), (InOut<u32>, output));
BILLOW_ARGUMENTS(TailArguments, (ParsedJobs, parsed), (In<Verdict>, verdicts),
                 (InOut<u32>, output));

struct ResolveKernels {
  /// One workgroup takes all of a job's tiles, in order. They are in the order of `Width`.
  std::array<TypedKernel<ResolveArguments>, 3> resolve_job;
  /// One workgroup takes each island of a job that starts at a word, in the hope that it is one.
  TypedKernel<IslandArguments> resolve_island;
  /// Marks the jobs for which that was so as resolved. One lane a job.
  TypedKernel<AcceptArguments> accept_islands;
  /// A job that is spread over many workgroups takes two kernels. In the first, each workgroup
  /// turns one part of the job into cells, which hold a byte or point before that part.
  TypedKernel<ExpandArguments> expand_segments;
  /// In the second, each workgroup follows the pointers of one tile.
  TypedKernel<CellArguments> resolve_cells;
  /// A job that starts inside a word reads that word, to keep its other bytes. This comes first,
  /// and clears the job's own bytes in it, so that the word is not undefined. One lane a job.
  TypedKernel<HeadArguments> clear_heads;
  /// Merges each job's last, partial word into the output. One lane a job.
  TypedKernel<TailArguments> merge_tails;
};

const ResolveKernels& resolve_kernels();

}  // namespace billow::codec
