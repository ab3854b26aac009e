// A first kernel: y = a * x + y.

#include <billow/billow.hpp>
#include <iostream>

using namespace billow;

const Kernel saxpy{"saxpy", {"a", "x", "y"}, [](Val<f32> a, In<f32> x, InOut<f32> y) {
                     const Val<u32> i = global_index();
                     if_(i < y.size(), [&] { y[i] = a * x[i] + y[i]; });
                   }};

int main() try {
  const std::vector<f32> xs{1, 2, 3};
  const std::vector<f32> ys{10, 20, 30};

  const Device device = Device::open();
  const Buffer<f32> y = device.upload(ys);             // Resident: it stays on the device.
  device.run(saxpy, threads(ys.size()), 2.0F, xs, y);  // `xs` is borrowed host memory.
  return device.read(y) == std::vector<f32>{12, 24, 36} ? 0 : 1;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
