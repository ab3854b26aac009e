#pragma once

#include <cstddef>
#include <span>

namespace billow::runtime {

/// Copies bytes that the processor will not read soon. A large copy goes past the caches, which
/// spares reading the destination first, and spares a device that reads them a look into those.
void streaming_copy(std::span<std::byte> to, std::span<const std::byte> from);

}  // namespace billow::runtime
