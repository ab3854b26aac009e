#include "backends/cuda/discovery.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "backends/cuda/cuda.hpp"

namespace billow::cuda {
namespace {

/// Atomic loads and stores compile to `ld.relaxed` and `st.relaxed`, which came with sm_70.
constexpr int oldest_architecture = 70;

std::string device_name(const Driver& driver, int device) {
  std::array<char, 256> name{};
  driver.check(driver.device_name(name.data(), name.size(), device));
  return name.data();
}

Limits limits_of(const Driver& driver, int device) {
  std::size_t memory = 0;
  driver.check(driver.device_memory(&memory, device));
  memory -= memory % runtime::binding_alignment;
  return {.binding_bytes = std::min<u64>(memory, (u64{1} << 32) - runtime::binding_alignment),
          .buffer_bytes = memory,
          .bindings = 32,
          .workgroup_size = 1024,
          .workgroup_bytes = 49152,
          .subgroups = true,
          .int64 = true,
          .multiprocessor_bytes =
              static_cast<u32>(driver.attribute_of(device, Attribute::multiprocessor_bytes)),
          .float64 = true,
          .atomics64 = true,
          .subgroup_barrier = true,
          .min_subgroup_size = 32};
}

/// None means a stream of the device's own, and null is the legacy default stream.
std::optional<void*> stream_of(const DeviceOptions& options) {
  if (options.use_default_cuda_stream) {
    return options.cuda_stream.value_or(nullptr);
  }
  return options.cuda_stream;
}

/// Throws the reason if Billow cannot use this GPU through CUDA.
runtime::Candidate examine(const Driver& driver, int ordinal, const DeviceOptions& options) {
  int device = 0;
  int version = 0;
  driver.check(driver.get_device(&device, ordinal));
  driver.check(driver.version(&version));
  const int architecture = (10 * driver.attribute_of(device, Attribute::major)) +
                           driver.attribute_of(device, Attribute::minor);
  if (architecture < oldest_architecture) {
    throw Error(ErrorCode::no_device,
                fmt::format("{} is sm_{}, and Billow's CUDA kernels need sm_{}",
                            device_name(driver, device), architecture, oldest_architecture),
                "choose the device `wgpu`, which reaches this GPU through Vulkan");
  }
  const Compiler compiler = Compiler::find(version / 1000, architecture, options.python_path);
  const DeviceInfo info{.name = device_name(driver, device),
                        .backend = "cuda",
                        .driver = fmt::format("CUDA {}.{}, NVRTC {}", version / 1000,
                                              version % 1000 / 10, compiler.version()),
                        .limits = limits_of(driver, device),
                        .cuda_ordinal = device};
  const int resident_lanes = driver.attribute_of(device, Attribute::resident_lanes);
  const std::optional<void*> stream = stream_of(options);
  return {info, [=] {
            return make_backend(
                info,
                {std::make_shared<Context>(driver, device), compiler, architecture, resident_lanes},
                stream);
          }};
}

/// One error for all the GPUs that were passed over, with each distinct reason once.
class Reasons {
 public:
  void add(int ordinal, const Error& error) {
    auto same = std::ranges::find(reasons_, error.message(), &Reason::message);
    if (same == reasons_.end()) {
      reasons_.push_back({fmt::format("cuda:{}", ordinal), error.message(), error.fix()});
    } else {
      same->gpus += fmt::format(", cuda:{}", ordinal);
    }
  }

  std::optional<Error> error() const {
    if (reasons_.empty()) {
      return std::nullopt;
    }
    std::string message;
    for (const Reason& reason : reasons_) {
      message += fmt::format("{}{} ({})", message.empty() ? "" : "; ", reason.message, reason.gpus);
    }
    return Error(ErrorCode::no_device, message, reasons_.front().fix);
  }

 private:
  struct Reason {
    std::string gpus;
    std::string message;
    std::string fix;
  };
  std::vector<Reason> reasons_;
};

}  // namespace

bool has_driver() {
  return load_driver().has_value();
}

runtime::Search find_devices(const DeviceOptions& options, std::optional<int> ordinal) try {
  const Driver driver = Driver::start();
  int count = 0;
  driver.check(driver.device_count(&count));
  if (ordinal.value_or(0) >= count) {
    throw Error(ErrorCode::no_device,
                fmt::format("there is no cuda:{}, since the NVIDIA driver shows {} GPU{}",
                            ordinal.value_or(0), count, count == 1 ? "" : "s"),
                "check `nvidia-smi` and CUDA_VISIBLE_DEVICES");
  }
  runtime::Search found;
  Reasons passed_over;
  for (int number = ordinal.value_or(0); number <= ordinal.value_or(count - 1); ++number) {
    try {
      found.devices.push_back(examine(driver, number, options));
    } catch (const Error& error) {
      passed_over.add(number, error);
    }
  }
  found.absence = passed_over.error();
  return found;
} catch (const Error& error) {
  return {.absence = error};
}

}  // namespace billow::cuda
