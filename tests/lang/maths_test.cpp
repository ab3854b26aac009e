#include <cmath>
#include <numbers>
#include <random>

#include "support/devices.hpp"

namespace billow::test {
namespace {

using testing::ElementsAre;

BILLOW_ON_EACH_DEVICE(Maths);

using Real = Val<f32>;

/// Floats of every size, and the hardest for a sine: those nearest to a multiple of pi / 2.
std::vector<f32> normal_floats(const Device& device) {
  std::vector<f32> all{
      0x1.f37c8ap+95F, 0x1.47d0fep+34F, 0x1.f9cbe2p+7F, 0x1.921fb6p+0F, std::numbers::pi_v<f32>,
      0x1.fffffep-1F,  0x1.000002p0F,   0x1.62e42ep+6F, -87.3F,         1};
  const u64 count =
      setting("BILLOW_FLOATS", device.info().kind == DeviceKind::reference ? 1000 : 200'000);
  std::mt19937 random(1);
  while (all.size() < count) {
    // Every other one is between 2^-8 and 2^8.
    const auto bits = static_cast<u32>(random());
    const auto x =
        std::bit_cast<f32>(all.size() % 2 == 0 ? bits : (bits & 0x87FFFFFF) + 0x3B800000);
    if (std::isnormal(x)) {
      all.push_back(x);
    }
  }
  return all;
}

/// The largest error in ULP where the true result is a normal float.
f64 worst_error(const Device& device, const std::function<Real(Real)>& on_device,
                f64 (*exact)(f64)) {
  const std::vector<f32> inputs = normal_floats(device);
  const std::vector<f32> results = applied(device, inputs, on_device);
  f64 worst = 0;
  for (std::size_t at = 0; at < inputs.size(); ++at) {
    const f64 wanted = exact(inputs[at]);
    if (std::isnormal(static_cast<f32>(wanted))) {
      const f64 error = std::ldexp(std::abs(results[at] - wanted), 23 - std::ilogb(wanted));
      worst = std::max(worst, std::isnan(error) ? INFINITY : error);
    }
  }
  return worst;
}

TEST_P(Maths, PreciseFunctionsAreWithinTwoUlpEverywhere) {
  EXPECT_LE(worst_error(device, [](Real x) { return precise::sin(x); }, std::sin), 2);
  EXPECT_LE(worst_error(device, [](Real x) { return precise::cos(x); }, std::cos), 2);
  EXPECT_LE(worst_error(device, [](Real x) { return precise::exp(x); }, std::exp), 2);
  EXPECT_LE(worst_error(device, [](Real x) { return precise::log(x); }, std::log), 2);
  EXPECT_THAT(applied(device, std::vector{0.0F, 89.0F, -1e30F, 3e38F},
                      [](Real x) { return precise::exp(x); }),
              ElementsAre(1, INFINITY, 0, INFINITY));
  EXPECT_THAT(
      applied(device, std::vector{1.0F, 0.0F, -1.0F}, [](Real x) { return precise::log(x); }),
      ElementsAre(0, -INFINITY, testing::IsNan()));
}

TEST_P(Maths, TanhAndErfHoldOverTheWholeRange) {
  EXPECT_LE(worst_error(device, [](Real x) { return tanh(x); }, std::tanh), 8);
  EXPECT_LE(worst_error(device, [](Real x) { return erf(x); }, std::erf), 8);
}

TEST_P(Maths, PowTakesANegativeOrZeroBase) {
  const std::vector<Vec2<f32>> pairs{{2, 10}, {-2, 3},    {-2, 2},   {0, 0},
                                     {0, 2},  {9, -0.5F}, {-1, 1e9F}};
  EXPECT_THAT(applied(device, pairs, [](Val<Vec2<f32>> p) { return pow(p.x, p.y); }),
              testing::Pointwise(testing::FloatNear(1e-3F),
                                 {1024.0F, -8.0F, 4.0F, 1.0F, 0.0F, 0.33333F, 1.0F}));
}

TEST_P(Maths, SpecialFloatsAreToldByTheirBits) {
  const auto kind = [](auto x) {
    return convert<u32>(isnan(x)) + 2 * convert<u32>(isinf(x)) +
           4 * convert<u32>(copysign(1.0F, x) < 0.0F);
  };
  const std::vector<f32> x{1, NAN, INFINITY, -INFINITY, -0.0F};
  EXPECT_THAT(applied(device, x, kind), ElementsAre(0, 1, 2, 6, 4));
  EXPECT_THAT(applied(device, std::vector<f16>(x.begin(), x.end()), kind),
              ElementsAre(0, 1, 2, 6, 4));
}

TEST_P(Maths, CompensatedSummationKeepsWhatRoundingDrops) {
  const Kernel kahan{
      "kahan", {"terms", "total"}, {.workgroup_size = 1}, [](In<f32> terms, Out<f32> total) {
        Var<f32> sum;
        Var<f32> lost;
        for_(0, terms.size(), [&](const Val<u32>& i) {
          const Real term = precise::sub(terms[i], lost);
          const Real next = precise::add(sum, term);
          lost = precise::sub(precise::sub(next, sum), term);
          sum = next;
        });
        total[0] = sum;
      }};
  std::vector<f32> terms(4097, 0x1p-26F);
  terms[0] = 1;
  std::vector<f32> total(1);
  device.run(kahan, groups(1), terms, total);
  EXPECT_THAT(total, ElementsAre(1 + 0x1p-14F));
}

TEST_P(Maths, VectorsComputeComponentByComponent) {
  using Four = Vec4<f32>;
  const auto result = [&](const auto& apply) {
    return applied(device, std::vector{Four{1, -4, 9, 16}}, apply).at(0);
  };
  EXPECT_EQ(result([](Val<Four> v) { return 2.0F * v - v / v.x + 1.0F; }), (Four{2, -3, 10, 17}));
  EXPECT_EQ(result([](Val<Four> v) { return dot(v, -v); }), -354);
  EXPECT_EQ(result([](Val<Four> v) { return select(v > 5.0F, 0.0F, floor(abs(v) * 0.5F)); }),
            (Four{0, 2, 0, 0}));
  EXPECT_EQ(result([](Val<Four> v) { return clamp(v, v.x, 10.0F); }), (Four{1, 1, 9, 10}));
  EXPECT_EQ(result([](Val<Four> v) {
              return convert<u32>(any(v < 0.0F) && !all(v < 0.0F) && all(v == v));
            }),
            1);
  EXPECT_EQ(result([](Val<Four> v) {
              Var<Vec4<u8>> bytes = convert<Vec4<u8>>(v);
              bytes <<= 4;
              bytes |= 1;
              return Val<Vec4<u8>>(bytes);
            }),
            (Vec4<u8>{17, 1, 145, 1}));
}

TEST_P(Maths, ClampTakesDeviceValuesAsBounds) {
  EXPECT_THAT(applied(device, std::vector<Vec4<u32>>{{1, 2, 5}, {9, 2, 5}, {3, 2, 5}},
                      [](Val<Vec4<u32>> v) { return clamp(v.x, v.y, v.z); }),
              ElementsAre(2, 5, 3));
}

}  // namespace
}  // namespace billow::test
