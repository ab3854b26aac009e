#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <string>

#include "runtime/backend.hpp"
#include "runtime/lazy.hpp"

namespace billow::runtime {

struct Compiled {
  ir::Verified program;
  std::shared_ptr<const Pipeline> pipeline;
};

/// Throws for a program that may not run. A device that has one runs no raw WGSL.
using Gate = std::function<void(const ir::Verified&)>;

/// Records a kernel once, and compiles once for all kernels that record the same program. Any
/// thread may use it, and waits only for the kernel that it asks for.
class PipelineCache {
 public:
  PipelineCache(Backend& backend, Gate gate) : backend_(backend), gate_(std::move(gate)) {}

  Compiled get(const Kernel& kernel);
  std::shared_ptr<const Pipeline> get_wgsl(const std::string& source);
  CacheStatistics statistics();

 private:
  struct Entry {
    Lazy<std::shared_ptr<const Pipeline>> pipeline;
    u64 last_use = 0;
  };
  struct Recorded {
    std::mutex mutex;
    std::optional<ir::Verified> program;
    std::weak_ptr<Entry> entry;
  };

  std::shared_ptr<Recorded> slot_for(const Kernel& kernel);
  std::shared_ptr<Entry> find(const std::string& content,
                              const std::function<std::unique_ptr<Pipeline>()>& compile);
  void note_use(Entry& entry, bool is_hit);

  Backend& backend_;
  Gate gate_;
  std::mutex mutex_;  ///< For all below, and never held while a kernel is recorded or compiled.
  std::map<std::weak_ptr<const Kernel::Definition>, std::shared_ptr<Recorded>, std::owner_less<>>
      by_kernel_;
  std::map<std::string, std::shared_ptr<Entry>> by_content_;
  CacheStatistics statistics_;
};

}  // namespace billow::runtime
