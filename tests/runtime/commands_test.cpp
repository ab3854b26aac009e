#include <numeric>

#include "support/devices.hpp"

namespace billow::test {
namespace {

using testing::Each;
using testing::ElementsAre;

BILLOW_ON_EACH_DEVICE(Runtime);

const Kernel add_one{"add_one", {"from", "to"}, [](In<u32> from, Out<u32> to) {
                       to[global_index()] = from[global_index()] + 1;
                     }};
const Kernel count_groups{"count_groups", {"seen"}, {.workgroup_size = 1}, [](InOut<u32> seen) {
                            atomic_add(seen[0], 1);
                            atomic_max(seen[1], group_index());
                          }};

TEST_P(Runtime, KernelsChainOnTheDevice) {
  const Buffer<u32> middle = device.allocate<u32>(3);
  std::vector<u32> result(3);
  Commands commands = device.commands();
  commands.run(add_one, threads(3), std::vector<u32>{1, 2, 3}, middle);
  commands.run(add_one, threads(3), middle, result);
  commands.submit().wait();
  EXPECT_THAT(result, ElementsAre(3, 4, 5));
}

TEST_P(Runtime, AGridFoldsPastTheDevicesLimit) {
  for (const u32 count : {0U, 3U, 70'001U}) {
    for (const Grid& grid :
         {groups(count), groups(device.upload(std::array{9U, count}).slice(1, 1))}) {
      std::vector<u32> seen(2);
      device.run(count_groups, grid, seen);
      EXPECT_THAT(seen, ElementsAre(count, std::max(count, 1U) - 1));
    }
  }
}

TEST_P(Runtime, APooledBufferStartsAtZero) {
  device.upload(std::vector<u32>(1000, 7));
  const u64 allocations = device.statistics().allocations;
  const Buffer<u32> reused = device.allocate<u32>(1000);
  EXPECT_EQ(device.statistics().allocations, allocations);
  EXPECT_THAT(device.read(reused), Each(0));
}

TEST_P(Runtime, LargeTransfersKeepEachByte) {
  std::vector<std::byte> bytes((9 << 20) + 3);
  std::ranges::generate(bytes, [at = 0U]() mutable { return static_cast<std::byte>(at++ % 251); });
  const Buffer<std::byte> buffer = device.upload(bytes);
  EXPECT_TRUE(device.read(buffer) == bytes);
  EXPECT_THAT(device.read(buffer.slice(253, 2)), ElementsAre(std::byte{2}, std::byte{3}));
}

TEST_P(Runtime, EmptyBuffersAreFine) {
  std::vector<u32> result(2);
  device.run(add_one, threads(2), device.allocate<u32>(0), result);
  EXPECT_THAT(result, ElementsAre(1, 1));
  EXPECT_TRUE(device.read(device.upload(std::vector<u32>{})).empty());
}

TEST_P(Runtime, EqualKernelsCompileOnce) {
  const auto make = [] {
    return Kernel{"twin", {"out"}, [](Out<u32> out) { out[global_index()] = 42; }};
  };
  std::vector<u32> out(1);
  device.run(make(), threads(1), out);
  const u64 compilations = device.statistics().compilations;
  device.run(make(), threads(1), out);
  EXPECT_EQ(device.statistics().compilations, compilations);
}

TEST_P(Runtime, AProfileNamesEachKernel) {
  std::vector<u32> out(2);
  const std::vector<KernelTime> times = device.profile([&] {
    device.run(add_one, threads(2), std::vector<u32>(2), out);
    device.run(count_groups, groups(1), out);
  });
  EXPECT_THAT(times, ElementsAre(testing::Field(&KernelTime::kernel, "add_one"),
                                 testing::Field(&KernelTime::kernel, "count_groups")));
}

TEST_P(Runtime, AWrongArgumentIsNamedAndLeavesTheDeviceUsable) {
  const Buffer<u32> words = device.allocate<u32>(128);
  const auto refuses = [&](const std::string& problem, auto&&... arguments) {
    return fails_with(ErrorCode::invalid_argument, problem,
                      [&] { device.run(add_one, threads(1), arguments...); });
  };
  EXPECT_TRUE(refuses("takes 2 arguments and got 1", words));
  EXPECT_TRUE(
      refuses("(`to`) of kernel `add_one` holds u32 and got f32", words, device.allocate<f32>(1)));
  EXPECT_TRUE(refuses("only one of them is writable", words, words));
  EXPECT_TRUE(refuses("starts at byte 4", words.slice(1, 1), device.allocate<u32>(1)));
  EXPECT_TRUE(refuses("from another device", words,
                      Device::open({.select = "reference"}).allocate<u32>(1)));
  EXPECT_TRUE(refuses("names no memory", Buffer<u32>(), words));
  device.run(add_one, threads(128), std::vector<u32>(128), words);
  EXPECT_THAT(device.read(words), Each(1));
}

TEST(Open, AnUnknownNameListsTheChoices) {
  EXPECT_TRUE(fails_with(ErrorCode::no_device, "reference interpreter",
                         [] { Device::open({.select = "abacus"}); }));
}

}  // namespace
}  // namespace billow::test
