#pragma once

/// Passing over a job's headers with a workgroup.
///
/// Only finding where each step starts is serial, and that takes one load a block. So the lanes
/// skim over as many steps as there are lanes, and then each takes one of those in full.

#include "codec/formats/zstd/frames.hpp"

namespace billow::codec::zstd {

/// A span of a stream has no more blocks, and so at most 4 MiB of output, which a slab takes whole.
inline constexpr u32 skimming_lanes = 32;

/// Stands for whichever table an earlier step has left. Any block may repeat it.
inline constexpr TableSource inherited{.at = ~u32{0}, .detail = 1};

/// A walk that has taken this lane's one step. It has counted what that produces, and its tables
/// are `inherited` unless it describes them. A lane that has no step comes after one whose step
/// stops.
struct LaneStep : Walk {
  /// Moves `ahead` past the steps of all the lanes.
  explicit LaneStep(Walk& ahead);

  const Val<u32> begin;  ///< Where in the input the step began.
};

}  // namespace billow::codec::zstd
