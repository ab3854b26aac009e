#pragma once

#include "billow/kernel.hpp"
#include "ir/verify.hpp"

namespace billow {

struct Kernel::Definition {
  std::string name;
  KernelOptions options;
  std::function<void(ir::Builder&)> build;
};

/// Runs the kernel's body for a device with these limits, and verifies what it recorded.
ir::Verified record(const Kernel& kernel, const Limits& target);

}  // namespace billow
