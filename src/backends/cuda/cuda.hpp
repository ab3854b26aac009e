#pragma once

#include "runtime/backend.hpp"

namespace billow::cuda {

/// The NVIDIA GPUs that both the driver and NVRTC can serve. With no `stream`, each makes its own.
runtime::Search find_devices(std::optional<void*> stream);

}  // namespace billow::cuda
