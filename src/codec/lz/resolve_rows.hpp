#pragma once

#include "codec/lz/records.hpp"
#include "codec/lz/sequence.hpp"

namespace billow::codec {

BILLOW_ARGUMENTS(ResolveRowsArguments, (Val<u32>, first_job), (Val<u32>, most_bytes),
                 (In<Job>, jobs), (InOut<Outcome>, outcomes), (In<PackedSequence>, sequences),
                 (In<u32>, literals), (InOut<Verdict>, verdicts), (InOut<u32>, output));

/// Resolves by rows (rows.hpp) those jobs of a batch for which that is quicker than by tiles, and
/// marks them as resolved. The batch must have no dictionary. One subgroup a job.
const TypedKernel<ResolveRowsArguments>& resolve_rows();

}  // namespace billow::codec
