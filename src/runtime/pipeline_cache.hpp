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

/// Throws for a program that may not run. A device that has one runs no raw WGSL.
using Gate = std::function<void(const ir::Verified&)>;

/// Records a kernel once, and compiles once for all kernels that record the same program.
class PipelineCache {
 public:
  PipelineCache(Backend& backend, Statistics& statistics, Gate gate)
      : backend_(backend), statistics_(statistics), gate_(std::move(gate)) {}

  Compiled get(const Kernel& kernel);
  std::shared_ptr<const Pipeline> get_wgsl(const std::string& source);

 private:
  struct Entry {
    std::shared_ptr<const Pipeline> pipeline;
    u64 last_use = 0;
  };
  struct Recorded {
    ir::Verified program;
    std::weak_ptr<Entry> entry;
  };

  std::shared_ptr<Entry> find(std::string content,
                              const std::function<std::unique_ptr<Pipeline>()>& compile);

  Backend& backend_;
  Statistics& statistics_;
  Gate gate_;
  std::map<std::weak_ptr<const Kernel::Definition>, Recorded, std::owner_less<>> by_kernel_;
  std::map<std::string, std::shared_ptr<Entry>> by_content_;
  u64 clock_ = 0;
};

}  // namespace billow::runtime
