#pragma once

/// Recording a wave from its plan. Its stages are parse, resolve and verify; a batch then reports.

#include "codec/lz/job_output.hpp"
#include "codec/wave/decoder.hpp"
#include "codec/wave/plan.hpp"

namespace billow::codec {

/// All that the stages of one wave work on.
struct Wave {
  const Decoder& decoder;
  const WavePlan& plan;
  const Scratch& scratch;
  Buffer<u32> input;
  Buffer<u32> output;  ///< None if the wave only measures.
  Buffer<u32> window;  ///< The history of a stream; none for a batch.

  u64 job_count() const { return plan.sizes.jobs; }
  Buffer<Job> jobs() const { return scratch.jobs.slice(0, job_count()); }
  ParsedJobs parsed_jobs() const { return {.jobs = jobs(), .outcomes = scratch.outcomes}; }
};

/// Records the stages up to each job's outcome and verdict.
void record_wave(Commands& commands, const Wave& wave);

/// Records the writing of each job's result, and of the input that it consumed, at its chunk's
/// index.
void record_report(Commands& commands, const Wave& wave, const Buffer<ChunkResult>& results,
                   const Buffer<u32>& consumed);
Kernel report_kernel();

}  // namespace billow::codec
