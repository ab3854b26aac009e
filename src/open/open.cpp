/// Finds the devices, ranks them, and opens the one that was asked for.

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cctype>
#include <cstdlib>

#include "backends/cuda/cuda.hpp"
#include "backends/reference/reference.hpp"
#include "backends/wgpu/wgpu.hpp"
#include "billow/control.hpp"
#include "billow/error.hpp"
#include "conform/certificate.hpp"
#include "passes/passes.hpp"
#include "runtime/context.hpp"

namespace billow {
namespace {

/// In the order of preference.
constexpr std::array<std::string_view, 3> backends{"cuda", "wgpu", "reference"};

runtime::Search search(std::string_view backend, const DeviceOptions& options) {
  if (backend == "cuda") {
    return cuda::find_devices(options.cuda_stream);
  }
  if (backend == "wgpu") {
    return {wgpu::find_devices(options.debug),
            Error(ErrorCode::no_device, "there is no Vulkan, Metal or D3D12 device",
                  "install a GPU driver, or Mesa's lavapipe to run on the CPU")};
  }
  return {{reference::find_device(options.reference)}};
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
  if (options.cuda_stream && candidate.info.backend != "cuda") {
    throw Error(ErrorCode::no_device,
                fmt::format("{} cannot work on a CUDA stream", candidate.info.name),
                "open the device `cuda`, or give no stream");
  }
  runtime::Gate gate;
  if (!options.certificate.empty()) {
    const conform::Permit permit(options.certificate);
    permit.require(candidate.info);
    // Lowering adds ops of its own.
    gate = [permit](const ir::Verified& program) {
      permit.require(*program);
      permit.require(*passes::lower(program));
    };
  }
  const Device device(std::make_shared<runtime::Context>(candidate.open(), options.timeout, gate));
  // A certificate has tested that already.
  if (candidate.info.kind == DeviceKind::software && !gate) {
    require_long_loops(device);
  }
  return device;
}

std::string request_of(const DeviceOptions& options) {
  const char* const from_environment = std::getenv("BILLOW_DEVICE");
  const std::string request =
      options.select.empty() && from_environment != nullptr ? from_environment : options.select;
  return request.empty() ? "auto" : lower_case(request);
}

}  // namespace

std::vector<DeviceInfo> Device::list() {
  std::vector<DeviceInfo> infos;
  for (const std::string_view backend : backends) {
    std::ranges::transform(search(backend, {}).devices, std::back_inserter(infos),
                           &runtime::Candidate::info);
  }
  return infos;
}

std::vector<std::string> Device::absences() {
  std::vector<std::string> reasons;
  for (const std::string_view backend : backends) {
    if (const runtime::Search found = search(backend, {}); found.devices.empty() && found.absence) {
      reasons.push_back(fmt::format("{}: {}", backend, found.absence->what()));
    }
  }
  return reasons;
}

/// A search takes tenths of a second, so each back end is searched only if it is needed.
Device Device::open(const DeviceOptions& options) {
  const std::string request = request_of(options);
  const bool names_backend = std::ranges::count(backends, request) > 0;
  std::exception_ptr first_refusal;
  std::vector<std::string> names;
  std::vector<std::string> absences;
  std::string fix;
  for (const std::string_view backend : backends) {
    const runtime::Search found =
        names_backend && backend != request ? runtime::Search{} : search(backend, options);
    if (found.devices.empty() && found.absence) {
      absences.push_back(found.absence->message());
      fix = found.absence->fix();
    }
    for (const runtime::Candidate& candidate : found.devices) {
      try {
        if (matches(request, names.size(), candidate.info)) {
          return open_candidate(candidate, options);
        }
      } catch (const Error&) {
        first_refusal = first_refusal ? first_refusal : std::current_exception();
      }
      names.push_back(fmt::format("{} ({})", names.size(), candidate.info.name));
    }
  }
  if (first_refusal) {
    std::rethrow_exception(first_refusal);
  }
  if (request == "auto" || names_backend) {
    throw Error(ErrorCode::no_device,
                fmt::format("no GPU was found: {}", fmt::join(absences, "; ")), fix);
  }
  throw Error(ErrorCode::no_device, fmt::format("no device matches `{}`", request),
              fmt::format("choose one of {}", fmt::join(names, ", ")));
}

}  // namespace billow
