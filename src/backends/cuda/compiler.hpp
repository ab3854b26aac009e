#pragma once

#include <string>
#include <vector>

#include "backends/cuda/library.hpp"

namespace billow::cuda {

/// NVRTC. Any thread may use it.
class Compiler {
 public:
  /// The first NVRTC of `nvrtc_files` that compiles for a GPU of this `architecture`, such as 90,
  /// and whose code a driver for this major version of CUDA can load. If there is none, the error
  /// says why each was unsuitable, and which one to install.
  static Compiler find(int driver_major, int architecture,
                       const std::vector<std::string>& python_path = {});

  /// Such as "13.0".
  std::string version() const;
  /// Returns machine code. `options` name the architecture.
  std::string compile(const std::string& source, const std::vector<std::string>& options) const;

 private:
  explicit Compiler(const Library& library);

  bool supports(int architecture) const;
  void load_built_ins() const;

  Library library_;
  int major_ = 0;
  int minor_ = 0;
};

}  // namespace billow::cuda
