/// The checks that need no sums made beforehand.

#include "codec/checksum/frame_sums.hpp"
#include "codec/checksum/kernels.hpp"
#include "codec/checksum/xxhash.hpp"

namespace billow::codec {

/// A lane takes a fraction of a second for these.
constexpr u32 max_hashed_bytes = 32 << 20;

const Kernel verify_sizes = verify_kernel("verify_sizes", nullptr);
const Kernel verify_xxh32 = verify_kernel(
    "verify_xxh32",
    [](const FrameBytes& frame) { return xxh32(frame.output, frame.begin, frame.count); },
    max_hashed_bytes);
const Kernel verify_xxh64 = verify_kernel(
    "verify_xxh64",
    [](const FrameBytes& frame) { return xxh64_low(frame.output, frame.begin, frame.count); },
    max_hashed_bytes);

}  // namespace billow::codec
