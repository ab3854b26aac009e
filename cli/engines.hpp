#pragma once

/// The host engine and the device, and what the user is told of them.

#include <billow/chooser.hpp>

namespace billow::cli {

/// Unless it is quiet, it warns when CUDA is passed over, and on a terminal of a device that is not
/// a GPU.
host::Chooser make_chooser(DeviceOptions options, bool is_quiet, bool needs_kernels);

/// Which engines did the work on one file.
struct Engines {
  bool host = true;
  std::optional<Device> device;
};

/// For `-v`: the time, what ran and why, and the peak of memory.
std::string describe_cost(const host::Chooser& chooser, const Engines& engines, host::Seconds took);

}  // namespace billow::cli
