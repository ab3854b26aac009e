#include "support/devices.hpp"

namespace billow::test {
namespace {

using testing::ElementsAre;

BILLOW_STRUCT(Line, (f32, slope), (f32, offset));
BILLOW_ARGUMENTS(Points, (Val<u32>, count), (In<f32>, x));
BILLOW_ARGUMENTS(Fit, (Uniform<Line>, line), (Points, points), (Out<f32>, y, {.count = 4}));

const TypedKernel<Fit> fit{"fit", [](const Parameters<Fit>& p) {
                             const Val<u32> i = global_index();
                             if_(i < p.points.count,
                                 [&] { p.y[i] = p.line.slope * p.points.x[i] + p.line.offset; });
                           }};

BILLOW_ON_EACH_DEVICE(TypedKernels);

TEST_P(TypedKernels, TakeNamedArguments) {
  const std::vector<f32> x{1, 2, 3};
  std::vector<f32> y(4);
  device.run(fit, threads(3), {.line = Line{2, 1}, .points = {.count = x.size(), .x = x}, .y = y});
  EXPECT_THAT(y, ElementsAre(3, 5, 7, 0));
}

TEST_P(TypedKernels, TakeAStructThatWasMadeEarlier) {
  const Buffer<f32> y = device.allocate<f32>(4);
  Fit arguments{.line = Line{2, 1},
                .points = {.count = 1, .x = device.upload(std::array{1.0F, 2.0F})},
                .y = y};
  arguments.points.count = 2;
  device.run(fit, threads(3), arguments);
  EXPECT_THAT(device.read(y), ElementsAre(3, 5, 0, 0));
}

TEST(TypedKernel, DeclaresItsFieldsInOrderWithTheirOptions) {
  const Reflection found = reflect(fit);
  ASSERT_THAT(found.arguments, ElementsAre("line", "count", "x", "y"));
  EXPECT_EQ(found.bindings[2].name, "y");
  EXPECT_EQ(found.bindings[2].count, 4U);
}

TEST(TypedKernel, RefusesAnIntegerThatDoesNotFit) {
  const auto too_many = [] { return Points{.count = u64{1} << 32, .x = Buffer<f32>()}; };
  EXPECT_TRUE(fails_with(ErrorCode::invalid_argument, "typed_kernel_test.cpp", too_many));
}

}  // namespace
}  // namespace billow::test
