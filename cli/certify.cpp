#include <fmt/format.h>

#include <algorithm>

#include "commands.hpp"
#include "output.hpp"

namespace billow::cli {
namespace {

std::string describe(const Deviation& deviation) {
  return deviation.input.empty() ? "0 ULP"
                                 : fmt::format("{:.3g} ULP ({:.2g}) at {}", deviation.ulps,
                                               deviation.absolute, deviation.input);
}

}  // namespace

int certify_device(const DeviceOptions& device, bool as_json) {
  const Certificate certificate = certify(Device::open(device));
  if (as_json) {
    print(certificate.json() + "\n");
    return certificate.passed() ? exit_ok : exit_error;
  }
  constexpr const char* row = "{:38} {:6} {:40} {}{}\n";
  print(fmt::format(row, "op", "result", "bound", "worst error", ""));
  for (const Finding& finding : certificate.findings) {
    print(fmt::format(
        row, finding.name, finding.passed ? "ok" : "FAILED", finding.bound, describe(finding.worst),
        finding.outside.input.empty() ? "" : "; outside its domain, " + describe(finding.outside)));
  }
  const DeviceInfo& info = certificate.device;
  print(fmt::format("\n{} of {} passed on {} ({}, {})\n",
                    std::ranges::count(certificate.findings, true, &Finding::passed),
                    certificate.findings.size(), info.name, info.backend, info.driver));
  return certificate.passed() ? exit_ok : exit_error;
}

}  // namespace billow::cli
