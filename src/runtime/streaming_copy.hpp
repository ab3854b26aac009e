#pragma once

#include <cstddef>
#include <span>

namespace billow::runtime {

/// Copies bytes that a device will read next, and the processor will not. A large copy goes past
/// the caches, which spares reading the destination first, and spares the bus a look into them.
void streaming_copy(std::span<std::byte> to, std::span<const std::byte> from);

}  // namespace billow::runtime
