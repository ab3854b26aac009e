#pragma once

#include <map>
#include <memory>
#include <string>

#include "runtime/backend.hpp"

namespace billow::runtime {

struct Compiled {
  ir::Verified program;
  std::shared_ptr<const Pipeline> pipeline;
};

/// Records a kernel once, and compiles once for all kernels that record the same program.
class PipelineCache {
 public:
  PipelineCache(Backend& backend, Statistics& statistics)
      : backend_(backend), statistics_(statistics) {}

  Compiled get(const Kernel& kernel);

 private:
  struct Entry {
    std::shared_ptr<const Pipeline> pipeline;
    u64 last_use = 0;
  };

  Backend& backend_;
  Statistics& statistics_;
  std::map<std::weak_ptr<const Kernel::Definition>, Compiled, std::owner_less<>> by_kernel_;
  std::map<std::string, Entry> by_content_;
  u64 clock_ = 0;
};

}  // namespace billow::runtime
