#pragma once

/// Shuffles, which make an array of numbers easier to compress. A block of n elements is stored as
/// planes of n bytes, or of n bits: first each element's byte 0 or bit 0, then its next, and so on.

#include "billow/billow.hpp"

namespace billow::codec {

enum class ShuffleKind : u32 { none, bytes, bits };

/// Each block of `block_bytes` is shuffled on its own, and so is a last, shorter one. Bytes after a
/// block's last whole element stay where they are. So does all of a block of bits whose elements
/// are not a multiple of eight.
BILLOW_STRUCT(Shuffle, (ShuffleKind, kind), (u32, element_bytes), (u32, block_bytes));

/// Some bytes to move from one buffer to another, and the shuffle to undo on the way.
BILLOW_STRUCT(FilterJob, (u32, from), (u32, to), (u32, bytes), (Shuffle, shuffle));

BILLOW_ARGUMENTS(UnshuffleArguments, (Val<u32>, parts_per_job), (In<FilterJob>, jobs),
                 (In<u32>, from), (InOut<u32>, to));

/// It has `parts_per_job` workgroups for each job.
const TypedKernel<UnshuffleArguments>& unshuffle();

}  // namespace billow::codec
