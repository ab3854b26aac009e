// Blurs an image of 8-bit RGBA pixels.

#include "example.hpp"

using namespace billow;

namespace {

// [kernel]
using Pixel = Vec4<u8>;

BILLOW_ARGUMENTS(Blur, (Val<u32>, width), (Val<u32>, height), (In<Pixel>, from), (Out<Pixel>, to));

void average_neighbours(const Parameters<Blur>& p) {
  const Index3 at = global_id();
  if_(at.x >= p.width || at.y >= p.height, [] { return_(); });
  Var<Vec4<u32>> sum;
  for (const u32 down : {0, 1, 2}) {
    for (const u32 across : {0, 1, 2}) {
      const Val<u32> x = clamp(at.x + across, 1, p.width) - 1;  // The edge repeats.
      const Val<u32> y = clamp(at.y + down, 1, p.height) - 1;
      sum += convert<Vec4<u32>>(p.from[y * p.width + x]);
    }
  }
  p.to[at.y * p.width + at.x] = convert<Pixel>((sum + 4) / 9);
}

const TypedKernel<Blur> blur{"blur", {.workgroup_shape = {16, 16}}, average_neighbours};
// [end]

}  // namespace

bool example(const Device& device) {
  constexpr u32 width = 100;
  constexpr u32 height = 50;
  std::vector<Pixel> image(width * height, {0, 0, 0, 255});
  image[(20 * width) + 30] = {90, 180, 255, 255};
  // [run]
  std::vector<Pixel> blurred(image.size());
  device.run(blur, threads(width, height),
             {.width = width, .height = height, .from = image, .to = blurred});
  // [end]

  // The one bright pixel has become nine dim ones.
  std::vector<Pixel> expected(image.size(), {0, 0, 0, 255});
  for (const u32 row : {19, 20, 21}) {
    std::fill_n(&expected[(row * width) + 29], 3, Pixel{10, 20, 28, 255});
  }
  return blurred == expected;
}
