#include <random>

#include "support/devices.hpp"
#include "support/random_program.hpp"

namespace billow::test {
namespace {

/// The outputs, and the printed lines.
auto result_of(const Device& device, u64 seed, bool optimize) {
  const Limits& capabilities = best_device().info().limits;
  const Kernel kernel = random_program(seed, optimize, capabilities);
  std::mt19937 random(static_cast<u32>(seed));
  std::vector<u32> input(64);
  std::ranges::generate(input, [&] { return random() >> (random() % 2 * 27); });
  const auto parameter = static_cast<u32>(random());
  const auto [width, height, depth] = random_program_groups(seed);
  const Grid grid = height == 1 ? groups(width) : groups(width, height, depth);
  const u32 invocations = width * height * depth * kernel.options().workgroup_size;
  std::vector<u32> output((invocations * random_program_slots) + 6);
  std::vector<u64> wide_totals(wide_total_count, 0x7FFFFFFEFFFFFFF0);
  capabilities.atomics64 ? device.run(kernel, grid, parameter, input, output, wide_totals)
                         : device.run(kernel, grid, parameter, input, output);
  return std::tuple(output, wide_totals, device.printed());
}

using RandomPrograms = testing::TestWithParam<u64>;
INSTANTIATE_TEST_SUITE_P(InHalves, RandomPrograms, testing::Values(0, 1));

/// BILLOW_PROGRAMS and BILLOW_FIRST_PROGRAM ask for a longer run.
TEST_P(RandomPrograms, MeanTheSameOnTheDeviceOptimisedOrNot) {
  const u64 first = setting("BILLOW_FIRST_PROGRAM", 0);
  for (u64 seed = first + GetParam(); seed < first + setting("BILLOW_PROGRAMS", 200); seed += 2) {
    const Device reference =
        Device::open({.select = "reference", .reference = {4U << (seed % 6), seed}});
    const auto expected = result_of(reference, seed, false);
    EXPECT_TRUE(result_of(best_device(), seed, true) == expected) << "optimised, seed " << seed;
    EXPECT_TRUE(result_of(best_device(), seed, false) == expected) << "as written, seed " << seed;
  }
}

}  // namespace
}  // namespace billow::test
