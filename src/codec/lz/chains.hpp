#pragma once

/// The first half of the match finder. It links each position to an earlier one whose first bytes
/// have the same hash, so that following the links gives a chain of candidates.

#include "codec/lz/blocks.hpp"

namespace billow::codec {

/// With `exact` set, a link is dropped unless further bits of the two hashes agree. That spares a
/// search which tries one candidate most of its misses, but cuts the chains short.
BILLOW_STRUCT(Hashing, (u32, bytes), (u32, table_log), (u32, window), (u32, exact));

/// `links` gets 16 bits for each position: the distance back, or zero.
BILLOW_ARGUMENTS(ChainArguments, (Uniform<Hashing>, hashing), (In<InputBlock>, blocks),
                 (In<u32>, input), (InOut<u32>, links));

/// It has a workgroup for each block.
const TypedKernel<ChainArguments>& link_chains();

}  // namespace billow::codec
