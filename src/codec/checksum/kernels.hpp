#pragma once

#include "billow/kernel.hpp"

namespace billow::codec {

/// Each lane sums a run of the output, and adds that to its frame's sums.
extern const Kernel sum_crc32;
extern const Kernel sum_adler32;

/// Each lane compares a frame with what it stated. The first checks sizes alone.
extern const Kernel verify_sizes;
extern const Kernel verify_crc32;
extern const Kernel verify_adler32;
extern const Kernel verify_xxh32;
extern const Kernel verify_xxh64;

}  // namespace billow::codec
