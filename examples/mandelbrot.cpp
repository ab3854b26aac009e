// Draws the Mandelbrot set to mandelbrot.pgm, and saves the profile to mandelbrot.json.

#include <algorithm>
#include <fstream>

#include "example.hpp"

using namespace billow;

namespace {

constexpr u32 width = 640;
constexpr u32 height = 480;
constexpr u32 max_steps = 255;

// [kernel]
/// A C++ function is a device function.
Val<u32> steps_to_escape(const Val<Vec2<f32>>& c) {
  Var<Vec2<f32>> z;
  Var<u32> steps;
  while_([&] { return steps < max_steps && z.x * z.x + z.y * z.y <= 4.0F; },
         [&] {
           z = c + Val<Vec2<f32>>{{z.x * z.x - z.y * z.y, 2.0F * z.x * z.y}};
           steps += 1;
         });
  return steps;
}

void draw(Val<f32> pixel_size, Out<u32> pixels) {
  const Val<u32> at = global_index();
  const Val<f32> x = (convert<f32>(at % width) - 0.75F * width) * pixel_size;
  const Val<f32> y = (convert<f32>(at / width) - 0.5F * height) * pixel_size;
  Bytes(pixels).store8(at, max_steps - steps_to_escape({{x, y}}));
}
// [end]

const Kernel mandelbrot{"mandelbrot", {"pixel_size", "pixels"}, draw};

}  // namespace

bool example(const Device& device) {
  constexpr f32 pixel_size = 3.0F / width;
  std::vector<std::byte> pixels(width * height);
  // [profile]
  const std::vector<KernelTime> profile =
      device.profile([&] { device.run(mandelbrot, threads(pixels.size()), pixel_size, pixels); });
  std::ofstream("mandelbrot.json") << chrome_trace(profile);
  // [end]

  std::ofstream image("mandelbrot.pgm", std::ios::binary);
  image << "P5 " << width << ' ' << height << ' ' << max_steps << '\n';
  image.write(reinterpret_cast<const char*>(pixels.data()), std::ssize(pixels));

  // The set's area is a little over 1.5.
  const f32 area =
      static_cast<f32>(std::ranges::count(pixels, std::byte{0})) * pixel_size * pixel_size;
  return image && area > 1.5F && area < 1.56F;
}
