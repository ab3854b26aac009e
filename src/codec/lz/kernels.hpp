#pragma once

/// The stages that all formats share.

#include "codec/lz/records.hpp"

namespace billow::codec {

/// Resolve works on tiles of this many bytes, counted from the word where a job's output starts.
inline constexpr u32 tile_bytes = 4096;

/// Starts each job's first span.
extern const Kernel seed_spans;
/// Starts a span at each place that a pass of guesses has found.
extern const Kernel adopt_guesses;
/// Follows each job's chain of spans, gives each its place in the output, and finds the outcome.
extern const Kernel link_spans;

/// Turns sequences into bytes, with one workgroup a job.
extern const Kernel resolve_job;
/// The same with more lanes, which is quicker for each job and slower for very many.
extern const Kernel resolve_job_wide;
/// The same with many workgroups a job, in two steps: each turns one segment into cells that hold a
/// byte or point before the segment, and then each follows the pointers of one tile.
extern const Kernel expand_segments;
extern const Kernel resolve_cells;

/// Merges each job's last, partial word into the output.
extern const Kernel merge_tails;
/// Writes each job's `ChunkResult`.
extern const Kernel report_jobs;
/// Copies bytes between any two offsets.
extern const Kernel copy_bytes;

}  // namespace billow::codec
