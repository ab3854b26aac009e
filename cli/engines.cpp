#include "engines.hpp"

#include <fmt/format.h>
#include <sys/resource.h>
#include <unistd.h>

#include "output.hpp"

namespace billow::cli {
namespace {

Device open_with_warning(const DeviceOptions& options) {
  Device device = Device::open(options);
  if (options.warn && isatty(STDERR_FILENO) != 0 && device.info().kind == DeviceKind::software) {
    options.warn(fmt::format("running on the CPU, through {}, which is slow", device.info().name));
  }
  return device;
}

std::string describe(const host::Chooser& chooser, const Engines& engines) {
  if (!engines.device) {
    return "the host, because " + chooser.reason_for_host();
  }
  const DeviceInfo& info = engines.device->info();
  const std::string device = fmt::format("{} through {}", info.name, info.backend);
  if (!chooser.is_automatic()) {
    return device + ", as asked";
  }
  return fmt::format("{}{}, to finish sooner", engines.host ? "the host and then " : "", device);
}

}  // namespace

host::Chooser make_chooser(DeviceOptions options, bool is_quiet, bool needs_kernels) {
  if (!is_quiet) {
    options.warn = [](const std::string& text) { tell("billow: " + text); };
  }
  const host::Chooser chooser(std::move(options), open_with_warning);
  return needs_kernels ? chooser.without_host() : chooser;
}

std::string describe_cost(const host::Chooser& chooser, const Engines& engines,
                          host::Seconds took) {
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  return fmt::format("in {:.3f} s on {}; at most {} MiB on the device and {} on the host",
                     took.count(), describe(chooser, engines),
                     engines.device ? engines.device->statistics().peak_device_bytes >> 20 : 0,
                     usage.ru_maxrss >> 10);
}

}  // namespace billow::cli
