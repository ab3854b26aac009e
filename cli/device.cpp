#include <fmt/format.h>
#include <unistd.h>

#include "commands.hpp"

namespace billow::cli {

Device open_device(const DeviceOptions& options, bool is_quiet) {
  Device device = Device::open(options);
  if (!is_quiet && isatty(STDERR_FILENO) != 0 && device.info().kind == DeviceKind::software) {
    fmt::print(stderr, "billow: running on the CPU, through {}, which is slow\n",
               device.info().name);
  }
  return device;
}

}  // namespace billow::cli
