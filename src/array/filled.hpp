#pragma once

/// Finds the chunks that hold nothing but the fill value, which Zarr does not store.

#include "array/chunk_group.hpp"

namespace billow::array {

/// Drops those from the group. Its chunks start at multiples of 16 bytes of their allocation.
void drop_filled(const Device& device, ChunkGroup& group, std::span<const std::byte> element);

Kernel find_filled_kernel();

}  // namespace billow::array
