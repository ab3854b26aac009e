#pragma once

/// The shapes of the kernels that check frames against their headers and trailers.

#include <functional>
#include <string>

#include "codec/lz/job_output.hpp"

namespace billow::codec {

using Output = Bytes<In<u32>>;

/// The bytes that one lane sums.
inline constexpr u32 run_bytes = 512;
inline constexpr u32 sum_lanes = 128;

/// What the bytes from `begin` to `end` add to the sums of a frame that goes on for `rest` more.
using SumRun = std::function<Val<Sums>(const Output& output, const Val<u32>& begin,
                                       const Val<u32>& end, const Val<u32>& rest)>;
/// Adds to one of the sums, atomically.
using AddTo = void (*)(const Ref<u32>& sum, const Val<u32>& value);

/// A kernel for a checksum whose parts combine, with `parts` workgroups a job. `prepare` runs once
/// in each workgroup.
Kernel sum_kernel(std::string name, const std::function<SumRun()>& prepare, AddTo add_to);

/// A frame's bytes in one job. If it began in an earlier slab, `carried` is its checksum so far.
struct FrameBytes {
  Output output;
  Val<FrameEnd> frame;
  Val<u32> begin;
  Val<u32> count;
  Val<bool> is_resumed;
  Val<u32> carried;
};

/// A kernel that checks the size of each frame, and also its checksum if `checksum_of` is given.
/// A lane that would pass it more than `most_bytes` in all leaves its job tired instead.
Kernel verify_kernel(std::string name,
                     const std::function<Val<u32>(const FrameBytes&)>& checksum_of,
                     u32 most_bytes = ~u32{0});

}  // namespace billow::codec
