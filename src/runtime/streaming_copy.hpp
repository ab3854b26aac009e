#pragma once

#include <cstddef>
#include <span>

namespace billow::runtime {

/// Copies bytes that the processor will not read soon. A large copy bypasses the processor's
/// caches, so the destination is not read before it is written, and a device finds the bytes in
/// memory.
void streaming_copy(std::span<std::byte> to, std::span<const std::byte> from);

}  // namespace billow::runtime
