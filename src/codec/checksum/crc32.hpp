#pragma once

#include "codec/checksum/checksum.hpp"

namespace billow::codec {

/// The CRC of RFC 1952, 8.
extern const ParallelChecksum crc32;

/// The same with Castagnoli's polynomial (RFC 3720, 12.1).
extern const ParallelChecksum crc32c;

/// The first by one lane, a bit at a time and with no tables. It suits a few bytes.
Val<u32> crc32_by_one_lane(const SummedBytes& bytes, const Val<u32>& begin, const Val<u32>& count);

}  // namespace billow::codec
