#pragma once

/// The checksums that containers put around chunks.

#include "billow/decompress.hpp"

namespace billow::array {

enum class Checksum : std::uint8_t { crc32, crc32c, fletcher32 };

/// An extent's checksum, and the little-endian word that follows the extent.
struct Summed {
  u32 checksum = 0;
  u32 next_word = 0;
};

/// Sums each extent of a buffer that fits one binding. A CRC goes on from `earlier`.
std::vector<Summed> checksums_of(const Device& device, Checksum kind,
                                 const Buffer<std::byte>& bytes, std::span<const Extent> extents,
                                 u32 earlier = 0);

std::vector<Kernel> checksum_kernels();

}  // namespace billow::array
