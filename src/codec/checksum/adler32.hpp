#pragma once

#include "codec/checksum/checksum.hpp"

namespace billow::codec {

extern const ParallelChecksum adler32;

u32 adler32_on_host(std::span<const std::byte> bytes);

}  // namespace billow::codec
