/// Finds the devices, ranks them, and opens the one that was asked for.

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cctype>
#include <cstdlib>

#include "backends/cuda/discovery.hpp"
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

/// With a `cuda_ordinal`, CUDA offers that GPU alone.
runtime::Search search(std::string_view backend, const DeviceOptions& options,
                       std::optional<int> cuda_ordinal = {}) {
  if (backend == "cuda") {
    return cuda::find_devices(options, cuda_ordinal);
  }
  if (backend == "wgpu") {
    runtime::Search found{wgpu::find_devices(options.debug)};
    if (found.devices.empty()) {
      found.absence = Error(ErrorCode::no_device, "there is no Vulkan or Metal device",
                            "install a GPU driver, or Mesa's lavapipe to run on the CPU");
    }
    return found;
  }
  return {{reference::find_device(options.reference)}};
}

std::string lower_case(std::string text) {
  std::ranges::transform(text, text.begin(), [](unsigned char c) { return std::tolower(c); });
  return text;
}

bool is_small_number(std::string_view text) {
  return !text.empty() && text.size() <= 2 &&
         std::ranges::all_of(text, [](unsigned char c) { return std::isdigit(c); });
}

/// What `DeviceOptions::select` asks for.
struct Request {
  std::string text;  ///< In lower case. For "cuda:N" it is "cuda".
  std::optional<int> cuda_ordinal;

  bool is_auto() const { return text == "auto" || text == "gpu"; }
  bool names_backend() const { return std::ranges::count(backends, text) > 0; }

  bool matches(std::size_t index, const DeviceInfo& info) const {
    if (is_auto()) {
      return text == "gpu" ? info.kind == DeviceKind::gpu : info.kind != DeviceKind::reference;
    }
    if (is_small_number(text)) {
      return text == std::to_string(index);
    }
    return text == info.backend || lower_case(info.name).find(text) != std::string::npos;
  }
};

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
    const auto permit = std::make_shared<conform::Permit>(options.certificate, [=] {
      return Device(std::make_shared<runtime::Context>(candidate.open(), options.timeout));
    });
    permit->require(candidate.info);
    // Lowering adds ops of its own.
    const auto target =
        candidate.info.backend == "wgpu" ? passes::Target::wgsl : passes::Target::cuda;
    gate = [permit, target](const ir::Verified& program) {
      permit->require(*program);
      permit->require(*passes::lower(program, target));
    };
  }
  const Device device(std::make_shared<runtime::Context>(candidate.open(), options.timeout, gate,
                                                         options.while_waiting));
  // A certificate has tested that already.
  if (candidate.info.kind == DeviceKind::software && !gate) {
    require_long_loops(device);
  }
  return device;
}

Request request_of(const DeviceOptions& options) {
  const char* const from_environment = std::getenv("BILLOW_DEVICE");
  std::string text = lower_case(
      options.select.empty() && from_environment != nullptr ? from_environment : options.select);
  if (text == "host") {
    throw Error(ErrorCode::no_device, "the device `host` was named, and this work needs kernels",
                "name another device, or `auto`");
  }
  // That prefix lets a chooser give small work to the host. Kernels go to the device after it.
  if (constexpr std::string_view automatic = "auto:"; text.starts_with(automatic)) {
    text.erase(0, automatic.size());
  }
  constexpr std::string_view numbered = "cuda:";
  if (text.starts_with(numbered) && is_small_number(text.substr(numbered.size()))) {
    return {"cuda", std::stoi(text.substr(numbered.size()))};
  }
  return {text.empty() ? "auto" : text};
}

/// Whoever has NVIDIA's driver expects CUDA, and would otherwise learn of its loss by the speed.
void warn_that_cuda_is_passed_over(const std::string& instead,
                                   const std::optional<Error>& cuda_failure,
                                   const DeviceOptions& options) {
  if (options.warn && cuda_failure && cuda_failure->code() != ErrorCode::uncertified &&
      cuda::has_driver()) {
    options.warn(fmt::format("using {} instead of CUDA: {}", instead, cuda_failure->what()));
  }
}

}  // namespace

std::string_view name_of(DeviceKind kind) {
  constexpr std::array names{"gpu", "software", "reference"};
  return names.at(static_cast<std::size_t>(kind));
}

DeviceSurvey Device::survey(const DeviceOptions& options) {
  DeviceSurvey all;
  for (const std::string_view backend : backends) {
    const runtime::Search found = search(backend, options);
    std::ranges::transform(found.devices, std::back_inserter(all.devices),
                           &runtime::Candidate::info);
    if (found.absence) {
      all.absences.push_back(fmt::format("{}: {}", backend, found.absence->what()));
    }
  }
  return all;
}

std::vector<DeviceInfo> Device::list() {
  return survey().devices;
}

std::vector<std::string> Device::absences() {
  return survey().absences;
}

/// A search takes tenths of a second, so each back end is searched only if it is needed.
Device Device::open(const DeviceOptions& options) {
  const Request request = request_of(options);
  std::exception_ptr first_refusal;
  std::optional<Error> cuda_failure;
  std::vector<std::string> names;
  std::vector<std::string> absences;
  std::string fix;
  for (const std::string_view backend : backends) {
    if (request.names_backend() && backend != request.text) {
      continue;
    }
    const runtime::Search found = search(backend, options, request.cuda_ordinal);
    if (found.absence) {
      absences.push_back(found.absence->message());
      fix = found.absence->fix();
      cuda_failure = backend == "cuda" ? found.absence : cuda_failure;
    }
    for (const runtime::Candidate& candidate : found.devices) {
      std::optional<Device> device;
      try {
        if (request.matches(names.size(), candidate.info)) {
          device = open_candidate(candidate, options);
        }
      } catch (const Error& error) {
        first_refusal = first_refusal ? first_refusal : std::current_exception();
        cuda_failure = backend == "cuda" ? error : cuda_failure;
      }
      if (device) {
        if (request.is_auto() && backend != "cuda") {
          warn_that_cuda_is_passed_over(fmt::format("{} through {}", candidate.info.name, backend),
                                        cuda_failure, options);
        }
        return *device;
      }
      names.push_back(fmt::format("{} ({})", names.size(), candidate.info.name));
    }
  }
  if (request.text == "gpu") {
    warn_that_cuda_is_passed_over("no GPU", cuda_failure, options);
  }
  if (first_refusal) {
    std::rethrow_exception(first_refusal);
  }
  if (request.is_auto() || request.names_backend()) {
    throw Error(ErrorCode::no_device,
                fmt::format("no GPU was found: {}", fmt::join(absences, "; ")), fix);
  }
  throw Error(ErrorCode::no_device, fmt::format("no device matches `{}`", request.text),
              fmt::format("choose one of {}", fmt::join(names, ", ")));
}

}  // namespace billow
