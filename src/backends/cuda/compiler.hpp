#pragma once

#include <string>
#include <vector>

#include "backends/cuda/library.hpp"

namespace billow::cuda {

/// NVRTC. Any thread may use it.
class Compiler {
 public:
  std::string version() const;
  /// Whether it can compile for a GPU of this architecture, such as 90.
  bool supports(int architecture) const;
  /// Returns machine code. `options` name the architecture.
  std::string compile(const std::string& source, const std::vector<std::string>& options) const;

 private:
  Library library_{{"libnvrtc.so.13", "libnvrtc.so.12", "/usr/local/cuda/lib64/libnvrtc.so"},
                   Error(ErrorCode::no_device, "NVRTC, CUDA's compiler, was not found",
                         "install the package `cuda-nvrtc`, or add its folder to LD_LIBRARY_PATH")};
};

}  // namespace billow::cuda
