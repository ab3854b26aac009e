// A first kernel: y = a * x + y.

#include "example.hpp"

using namespace billow;

namespace {

// [kernel]
void scale_and_add(Val<f32> a, In<f32> x, InOut<f32> y) {
  const Val<u32> i = global_index();
  if_(i < y.size(), [&] { y[i] = a * x[i] + y[i]; });
}

const Kernel saxpy{"saxpy", {"a", "x", "y"}, scale_and_add};
// [end]

}  // namespace

bool example(const Device& device) {
  // [run]
  const std::vector<f32> x{1, 2, 3};
  const Buffer<f32> y = device.upload(std::vector<f32>{10, 20, 30});  // It stays on the device.
  device.run(saxpy, threads(y.size()), 2.0F, x, y);  // `x` is borrowed host memory.
  const std::vector<f32> result = device.read(y);
  // [end]
  return result == std::vector<f32>{12, 24, 36};
}
