#include "backends/cuda/driver.hpp"

namespace billow::cuda {

void Driver::check(Result result) const {
  if (result == Result::success) {
    return;
  }
  if (result == Result::out_of_memory) {
    throw Error(ErrorCode::out_of_memory, "the device is out of memory",
                "free some buffers, or use a smaller memory budget");
  }
  const char* text = nullptr;
  error_text(result, &text);
  // After a kernel faults, the primary context stays broken for the life of the process.
  throw Error(ErrorCode::device_lost,
              std::string("CUDA failed: ") + (text != nullptr ? text : "an unknown error"),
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
