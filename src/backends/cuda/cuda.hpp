#pragma once

#include "backends/cuda/pipeline.hpp"
#include "runtime/backend.hpp"

namespace billow::cuda {

/// The back end for one GPU. With no `stream`, it makes its own.
std::unique_ptr<runtime::Backend> make_backend(DeviceInfo info, Toolchain tools,
                                               std::optional<void*> stream);

}  // namespace billow::cuda
