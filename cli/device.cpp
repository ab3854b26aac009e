#include <fmt/format.h>
#include <unistd.h>

#include "commands.hpp"
#include "output.hpp"

namespace billow::cli {

Device open_device(const DeviceOptions& options, bool is_quiet) {
  DeviceOptions with_warnings = options;
  if (!is_quiet) {
    with_warnings.warn = [](const std::string& text) { tell("billow: " + text); };
  }
  Device device = Device::open(with_warnings);
  if (!is_quiet && isatty(STDERR_FILENO) != 0 && device.info().kind == DeviceKind::software) {
    tell(fmt::format("billow: running on the CPU, through {}, which is slow", device.info().name));
  }
  return device;
}

}  // namespace billow::cli
