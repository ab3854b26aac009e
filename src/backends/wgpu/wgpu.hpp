#pragma once

#include "runtime/backend.hpp"

namespace billow::wgpu {

/// The Vulkan, Metal and D3D12 devices of this machine: discrete GPUs first, and software last.
std::vector<runtime::Candidate> find_devices(bool debug);

}  // namespace billow::wgpu
