// A matrix product, in tiles that a workgroup loads together.

#include <algorithm>
#include <random>

#include "example.hpp"

using namespace billow;

namespace {

// [kernel]
constexpr u32 tile = 16;

/// `a` has `rows` by `inner` elements, and `b` has `inner` by `columns`.
BILLOW_STRUCT(Shape, (u32, rows), (u32, inner), (u32, columns));

void multiply(Uniform<Shape> shape, In<f32> a, In<f32> b, Out<f32> product) {
  const SharedArray<f32> of_a("of_a", tile * tile);
  const SharedArray<f32> of_b("of_b", tile * tile);
  const Val<u32> x = local_index() % tile;
  const Val<u32> y = local_index() / tile;
  const Val<u32> tiles_across = (shape.columns + (tile - 1)) / tile;
  const Val<u32> row = group_index() / tiles_across * tile + y;
  const Val<u32> column = group_index() % tiles_across * tile + x;

  Var<f32> sum;
  for_(0, shape.inner, tile, [&](const Val<u32>& k) {
    of_a[local_index()] = select(k + x < shape.inner, a[row * shape.inner + k + x], 0.0F);
    of_b[local_index()] = b[(k + y) * shape.columns + column];  // Past its end, a load gives zero.
    barrier();
    for (u32 i = 0; i < tile; ++i) {  // A C++ loop unrolls.
      sum = fma(of_a[y * tile + i], of_b[i * tile + x], sum);
    }
    barrier();
  });
  if_(row < shape.rows && column < shape.columns,
      [&] { product[row * shape.columns + column] = sum; });
}

const Kernel matrix_product{
    "matrix_product", {"shape", "a", "b", "product"}, {.workgroup_size = tile * tile}, multiply};
// [end]

/// Small whole numbers, whose sums are exact.
std::vector<f32> random_matrix(u32 size) {
  std::mt19937 random(size);
  std::vector<f32> matrix(size);
  std::ranges::generate(matrix, [&] { return static_cast<f32>(random() % 9) - 4; });
  return matrix;
}

}  // namespace

bool example(const Device& device) {
  constexpr Shape shape{150, 70, 90};
  const std::vector<f32> a = random_matrix(shape.rows * shape.inner);
  const std::vector<f32> b = random_matrix(shape.inner * shape.columns);
  std::vector<f32> product(shape.rows * shape.columns);
  const u32 tiles = ((shape.rows + tile - 1) / tile) * ((shape.columns + tile - 1) / tile);
  device.run(matrix_product, groups(tiles), shape, a, b, product);

  std::vector<f32> expected(product.size());
  for (u32 at = 0; at < expected.size(); ++at) {
    for (u32 k = 0; k < shape.inner; ++k) {
      expected[at] +=
          a[(at / shape.columns * shape.inner) + k] * b[(k * shape.columns) + (at % shape.columns)];
    }
  }
  return product == expected;
}
