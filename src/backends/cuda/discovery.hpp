#pragma once

#include "billow/device.hpp"
#include "runtime/backend.hpp"

namespace billow::cuda {

/// Whether NVIDIA's driver is installed, even if it offers no GPU.
bool has_driver();

/// The NVIDIA GPUs that both the driver and an NVRTC can serve, and as the absence, why any other
/// was passed over. With an `ordinal`, only the GPU that CUDA knows by that number is looked at.
runtime::Search find_devices(const DeviceOptions& options, std::optional<int> ordinal);

}  // namespace billow::cuda
