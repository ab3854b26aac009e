#pragma once

#include <string>
#include <vector>

namespace billow::cuda {

/// Where an NVRTC may be, in the order of preference: the library path (which includes what the
/// process has already loaded), pip's packages in `python_path` and beside this program, and then
/// CUDA toolkits.
std::vector<std::string> nvrtc_files(const std::vector<std::string>& python_path);

}  // namespace billow::cuda
