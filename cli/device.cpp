#include <fmt/format.h>
#include <unistd.h>

#include "commands.hpp"

namespace billow::cli {

Device open_device(const DeviceOptions& options, bool is_quiet) {
  DeviceOptions with_warnings = options;
  if (!is_quiet) {
    with_warnings.warn = [](const std::string& text) { fmt::print(stderr, "billow: {}\n", text); };
  }
  Device device = Device::open(with_warnings);
  if (!is_quiet && isatty(STDERR_FILENO) != 0 && device.info().kind == DeviceKind::software) {
    fmt::print(stderr, "billow: running on the CPU, through {}, which is slow\n",
               device.info().name);
  }
  return device;
}

}  // namespace billow::cli
