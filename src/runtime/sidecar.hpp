#pragma once

/// What the host makes of a run's sidecar, which ir/sidecar.hpp lays out.

#include <mutex>

#include "billow/device.hpp"
#include "ir/sidecar.hpp"

namespace billow::runtime {

/// The lines that a device's kernels have printed and that nobody has taken yet.
class PrintLog {
 public:
  void add(const ir::Program& program, std::span<const u32> sidecar);
  std::vector<PrintedLine> take();

 private:
  void add(PrintedLine line);

  std::mutex mutex_;
  std::vector<PrintedLine> lines_;
};

/// Throws if a check failed.
void report_trap(const ir::Program& program, std::span<const u32> sidecar);

}  // namespace billow::runtime
