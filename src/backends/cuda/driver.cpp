#include "backends/cuda/driver.hpp"

#include <fmt/format.h>

namespace billow::cuda {
namespace {

const char* how_to_start(Result failure) {
  switch (failure) {
    case Result::no_device:
      return "check `nvidia-smi` and CUDA_VISIBLE_DEVICES";
    case Result::stub_library:
      return "take the CUDA toolkit's `stubs` folder off LD_LIBRARY_PATH";
    case Result::system_not_ready:
      return "start the driver's services, such as nvidia-fabricmanager";
    case Result::driver_mismatch:
    case Result::compatibility_not_supported:
      return "use the libcuda that goes with the kernel's driver: restart the machine after an "
             "upgrade, and take any `compat` folder off LD_LIBRARY_PATH";
    default:
      return "check `nvidia-smi`, and that this process was not forked after it had used CUDA";
  }
}

}  // namespace

std::optional<Library> load_driver() {
  return Library::load("libcuda.so.1");
}

Driver Driver::start() {
  const std::optional<Library> library = load_driver();
  if (!library) {
    throw Error(ErrorCode::no_device, "there is no NVIDIA driver",
                "install one, if this machine has an NVIDIA GPU");
  }
  const Driver driver{*library};
  if (const Result result = driver.init(0); result != Result::success) {
    throw Error(ErrorCode::no_device, "cuInit failed with " + driver.describe(result),
                how_to_start(result));
  }
  return driver;
}

std::string Driver::describe(Result result) const {
  const char* name = nullptr;
  const char* text = nullptr;
  error_name(result, &name);
  error_text(result, &text);
  return name != nullptr && text != nullptr
             ? fmt::format("{} ({}), {}", name, static_cast<int>(result), text)
             : fmt::format("error {}", static_cast<int>(result));
}

void Driver::check(Result result) const {
  if (result == Result::success) {
    return;
  }
  if (result == Result::out_of_memory) {
    throw Error(ErrorCode::out_of_memory, "the device is out of memory",
                "free some buffers, or use a smaller memory budget");
  }
  // After a kernel faults, the primary context stays broken for the life of the process.
  throw Error(ErrorCode::device_lost, "CUDA failed with " + describe(result),
              "open the device `wgpu`, or start the process again");
}

int Driver::attribute_of(int device, Attribute which) const {
  int value = 0;
  check(attribute(&value, which, device));
  return value;
}

Context::Context(const Driver& driver, int device) : driver(driver), device(device) {
  driver.check(driver.retain_context(&handle_, device));
}

Context::~Context() {
  driver.release_context(device);
}

}  // namespace billow::cuda
