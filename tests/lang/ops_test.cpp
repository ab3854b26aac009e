#include <bit>
#include <cmath>
#include <limits>
#include <random>

#include "support/devices.hpp"

namespace billow::test {
namespace {

BILLOW_ON_EACH_DEVICE(Ops);

using Word = const Val<u32>&;

/// Edge values, and some seeded ones.
std::vector<u32> words() {
  std::vector<u32> values{0, 1, 2, 7, 31, 32, 33, 64, 0xFFFF, 0x7FFFFFFF, 0x80000000, 0xFFFFFFFF};
  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed)
  std::generate_n(std::back_inserter(values), 12, std::ref(random));
  return values;
}

/// Compares an op on the device with plain C++, on each pair of `words`.
void expect_agreement(const Device& device, const std::function<Val<u32>(Word, Word)>& on_device,
                      const std::function<u32(u32, u32)>& on_host,
                      Location where = Location::current()) {
  const Kernel apply{"apply", {"values", "results"}, [&](In<u32> values, Out<u32> results) {
                       const Val<u32> i = global_index();
                       results[i] = on_device(values[i / values.size()], values[i % values.size()]);
                     }};
  const std::vector<u32> values = words();
  std::vector<u32> expected;
  for (const u32 a : values) {
    for (const u32 b : values) {
      expected.push_back(on_host(a, b));
    }
  }
  std::vector<u32> results(expected.size());
  device.run(apply, threads(results.size()), values, results);
  EXPECT_EQ(results, expected) << "from line " << where.line();
}

TEST_P(Ops, IntegersWrap) {
  expect_agreement(
      device, [](Word a, Word b) { return (a + b) * (a - b); },
      [](u32 a, u32 b) { return (a + b) * (a - b); });
}

TEST_P(Ops, DividingByZeroGivesTheDividendAndNoRemainder) {
  expect_agreement(
      device, [](Word a, Word b) { return a / b; },
      [](u32 a, u32 b) { return b == 0 ? a : a / b; });
  expect_agreement(
      device, [](Word a, Word b) { return a % b; },
      [](u32 a, u32 b) { return b == 0 ? 0 : a % b; });
  expect_agreement(
      device, [](Word a, Word) { return a / 0 + a % 0; }, [](u32 a, u32) { return a; });
}

TEST_P(Ops, SignedDivisionNeverOverflows) {
  expect_agreement(
      device, [](Word a, Word b) { return bitcast<u32>(bitcast<i32>(a) / bitcast<i32>(b)); },
      [](u32 a, u32 b) {
        return b == 0 ? a
                      : static_cast<u32>(std::int64_t{static_cast<i32>(a)} / static_cast<i32>(b));
      });
}

TEST_P(Ops, ShiftCountsAreModuloTheWidth) {
  expect_agreement(
      device, [](Word a, Word b) { return (a << b) + (a >> b) + (a << 33); },
      [](u32 a, u32 b) { return (a << b % 32) + (a >> b % 32) + (a << 1); });
  expect_agreement(
      device, [](Word a, Word b) { return bitcast<u32>(bitcast<i32>(a) >> b); },
      [](u32 a, u32 b) { return static_cast<u32>(static_cast<i32>(a) >> b % 32); });
  expect_agreement(
      device, [](Word a, Word b) { return rotl(a, b); },
      [](u32 a, u32 b) { return std::rotl(a, static_cast<int>(b % 32)); });
  expect_agreement(
      device, [](Word a, Word b) { return funnel_shr(a, ~a, b); },
      [](u32 a, u32 b) { return static_cast<u32>((u64{~a} << 32 | a) >> b % 32); });
  expect_agreement(
      device, [](Word a, Word b) { return funnel_shl(a, ~a, b); },
      [](u32 a, u32 b) { return static_cast<u32>(((u64{~a} << 32 | a) << b % 32) >> 32); });
}

TEST_P(Ops, WideAndSaturatingArithmeticIsExact) {
  expect_agreement(
      device, [](Word a, Word b) { return mul_hi(a, b); },
      [](u32 a, u32 b) { return static_cast<u32>(u64{a} * b >> 32); });
  expect_agreement(
      device, [](Word a, Word b) { return add_sat(a, b); },
      [](u32 a, u32 b) { return a + b < a ? ~0U : a + b; });
  expect_agreement(
      device, [](Word a, Word b) { return sub_sat(a, b); },
      [](u32 a, u32 b) { return a < b ? 0 : a - b; });
}

TEST_P(Ops, BitsAreCounted) {
  expect_agreement(
      device,
      [](Word a, Word b) {
        return popcount(a) | clz(b) << 8 | ctz(b) << 16 | clz(reverse_bits(a)) << 24;
      },
      [](u32 a, u32 b) {
        return std::popcount(a) | std::countl_zero(b) << 8 | std::countr_zero(b) << 16 |
               std::countr_zero(a) << 24;
      });
}

TEST_P(Ops, BitFieldsStopAtTheEndOfTheWord) {
  const auto mask = [](u32 count) { return count >= 32 ? ~0U : (1U << count) - 1; };
  expect_agreement(
      device, [](Word a, Word b) { return extract_bits(a, 4, b); },
      [&](u32 a, u32 b) { return (a >> 4) & mask(b); });
  expect_agreement(
      device, [](Word a, Word b) { return insert_bits(a, b, 28, 8); },
      [&](u32 a, u32 b) { return (a & mask(28)) | b << 28; });
}

TEST_P(Ops, FloatsSaturateToIntegersAndNanGivesZero) {
  const Kernel to_integer{"to_integer", {"x", "y"}, [](In<f32> x, Out<i32> y) {
                            y[global_index()] = convert<i32>(x[global_index()]);
                          }};
  const std::vector<f32> x{-1.9F, 2.9F, 1e20F, -1e20F, std::numeric_limits<f32>::quiet_NaN()};
  std::vector<i32> y(x.size());
  device.run(to_integer, threads(x.size()), x, y);
  EXPECT_THAT(y, testing::ElementsAre(-1, 2, std::numeric_limits<i32>::max(),
                                      std::numeric_limits<i32>::min(), 0));
}

TEST_P(Ops, FloatFunctionsAreCloseToTheHosts) {
  const Kernel functions{
      "functions", {"x", "y"}, {.workgroup_size = 1}, [](Val<f32> x, Out<f32> y) {
        u32 at = 0;
        for (const Val<f32>& result : {sqrt(x), rsqrt(x), sin(x), cos(x), atan(x), exp(x), log(x),
                                       round(x), fma(x, x, 1.0F)}) {
          y[at++] = result;
        }
      }};
  const f32 x = 2.5F;
  const std::vector<f32> expected{std::sqrt(x), 1 / std::sqrt(x), std::sin(x), std::cos(x),
                                  std::atan(x), std::exp(x),      std::log(x), 2,
                                  7.25};
  std::vector<f32> y(expected.size());
  device.run(functions, groups(1), x, y);
  EXPECT_THAT(y, testing::Pointwise(testing::FloatNear(1e-3F), expected));
}

}  // namespace
}  // namespace billow::test
