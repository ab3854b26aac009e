#pragma once

/// The kernels that start a job's spans, and that join them once they have been parsed.

#include "codec/lz/records.hpp"
#include "codec/lz/sequence.hpp"

namespace billow::codec {

BILLOW_ARGUMENTS(SeedArguments, (In<Setup>, setup), (In<Job>, jobs), (InOut<SpanStart>, starts),
                 (InOut<u32>, work));
BILLOW_ARGUMENTS(AdoptArguments, (Val<u32>, sections_per_job), (In<Job>, jobs), (In<SpanEnd>, ends),
                 (InOut<SpanStart>, starts), (InOut<u32>, work));
BILLOW_ARGUMENTS(LinkArguments, (In<Setup>, setup), (In<Job>, jobs), (In<SpanEnd>, ends),
                 (InOut<SpanStart>, starts), (InOut<PackedSequence>, sequences),
                 (InOut<FrameEnd>, frames), (Out<Outcome>, outcomes), (Out<Verdict>, verdicts));

struct LinkKernels {
  /// Starts each job's first span. One lane a job.
  TypedKernel<SeedArguments> seed_spans;
  /// Starts a span at each place that a pass of guesses has found. One lane a section.
  TypedKernel<AdoptArguments> adopt_guesses;
  /// Follows the chain of spans from a job's start, gives each its place in the output, and finds
  /// the job's outcome. One workgroup a job.
  TypedKernel<LinkArguments> link_spans;
  /// The same with more lanes, for jobs of very many spans.
  TypedKernel<LinkArguments> link_spans_wide;
  /// The same where no job has more than one span, with one lane a job.
  TypedKernel<LinkArguments> link_lone_spans;
};

const LinkKernels& link_kernels();

}  // namespace billow::codec
