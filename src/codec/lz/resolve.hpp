#pragma once

/// The kernels that turn sequences into bytes. tile.hpp explains how.

#include "codec/lz/job_output.hpp"
#include "codec/lz/sequence.hpp"

namespace billow::codec {

/// Resolve works on tiles of this many bytes, counted from the word where a job's output starts.
inline constexpr u32 tile_bytes = 4096;
inline constexpr u32 wide_resolve_lanes = tile_bytes / 4;

/// Where the bytes of a tile come from, and where a bad offset is reported.
BILLOW_ARGUMENTS(TileSources, (In<Setup>, setup), (In<PackedSequence>, sequences),
                 (In<u32>, literals), (In<FrameEnd>, frames), (In<u32>, window), (In<u32>, context),
                 (InOut<Verdict>, verdicts));

BILLOW_ARGUMENTS(ResolveArguments, (Val<u32>, first_job), (ParsedJobs, parsed),
                 (TileSources, sources), (InOut<u32>, output));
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
  /// One workgroup takes all of a job's tiles, in order.
  TypedKernel<ResolveArguments> resolve_job;
  /// The same with more lanes, which is quicker for each job and slower for very many.
  TypedKernel<ResolveArguments> resolve_job_wide;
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
