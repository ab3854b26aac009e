/// Finds the devices, ranks them, and opens the one that was asked for.

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cctype>
#include <cstdlib>

#include "backends/reference/reference.hpp"
#include "backends/wgpu/wgpu.hpp"
#include "billow/control.hpp"
#include "billow/error.hpp"
#include "runtime/context.hpp"

namespace billow {
namespace {

std::vector<runtime::Candidate> find_devices(const DeviceOptions& options) {
  std::vector<runtime::Candidate> found = wgpu::find_devices(options.debug);
  found.push_back(reference::find_device());
  return found;
}

std::string lower_case(std::string text) {
  std::ranges::transform(text, text.begin(), [](unsigned char c) { return std::tolower(c); });
  return text;
}

bool matches(const std::string& request, std::size_t index, const DeviceInfo& info) {
  if (request == "auto") {
    return info.kind != DeviceKind::reference;
  }
  const bool is_index = request.size() <= 2 && std::ranges::all_of(request, [](unsigned char c) {
                          return std::isdigit(c);
                        });
  if (is_index) {
    return request == std::to_string(index);
  }
  return request == info.backend || lower_case(info.name).find(request) != std::string::npos;
}

/// Mesa's lavapipe before version 23 leaves any loop after 65,535 trips, and says nothing.
void require_long_loops(const Device& device) {
  constexpr u32 trips = 70'000;
  const Kernel count_trips{"count_trips",
                           {"trips", "counted"},
                           {.workgroup_size = 1},
                           [](const Val<u32>& wanted, const Out<u32>& counted) {
                             for_(0, wanted, [&](const Val<u32>&) { atomic_add(counted[0], 1); });
                           }};
  std::array<u32, 1> counted{};
  device.run(count_trips, groups(1), trips, counted);
  if (counted[0] != trips) {
    throw Error(
        ErrorCode::no_device,
        fmt::format("{} ({}) cuts long loops short", device.info().name, device.info().driver),
        "install a newer Mesa, such as conda-forge's mesa-lavapipe");
  }
}

Device open_candidate(const runtime::Candidate& candidate, const DeviceOptions& options) {
  const Device device(std::make_shared<runtime::Context>(candidate.open(), options.timeout));
  if (candidate.info.kind == DeviceKind::software) {
    require_long_loops(device);
  }
  return device;
}

}  // namespace

std::vector<DeviceInfo> Device::list() {
  std::vector<DeviceInfo> infos;
  std::ranges::transform(find_devices({}), std::back_inserter(infos), &runtime::Candidate::info);
  return infos;
}

Device Device::open(const DeviceOptions& options) {
  const char* const from_environment = std::getenv("BILLOW_DEVICE");
  std::string request = lower_case(
      options.select.empty() && from_environment != nullptr ? from_environment : options.select);
  if (request.empty()) {
    request = "auto";
  }
  if (request == "reference") {
    return open_candidate(reference::find_device(), options);
  }
  const std::vector<runtime::Candidate> candidates = find_devices(options);
  std::exception_ptr first_refusal;
  std::vector<std::string> names;
  for (const runtime::Candidate& candidate : candidates) {
    try {
      if (matches(request, names.size(), candidate.info)) {
        return open_candidate(candidate, options);
      }
    } catch (const Error&) {
      first_refusal = first_refusal ? first_refusal : std::current_exception();
    }
    names.push_back(fmt::format("{} ({})", names.size(), candidate.info.name));
  }
  if (first_refusal) {
    std::rethrow_exception(first_refusal);
  }
  if (request == "auto") {
    throw Error(ErrorCode::no_device, "no GPU was found",
                "install a Vulkan driver, or Mesa's lavapipe to run on the CPU");
  }
  throw Error(ErrorCode::no_device, fmt::format("no device matches `{}`", request),
              fmt::format("choose one of {}", fmt::join(names, ", ")));
}

}  // namespace billow
