#include <future>
#include <nlohmann/json.hpp>
#include <thread>

#include "support/devices.hpp"
#include "support/faulty_device.hpp"
#include "support/samples.hpp"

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
  const u64 allocations = device.statistics().pool.misses;
  const Buffer<u32> reused = device.allocate<u32>(1000);
  EXPECT_EQ(device.statistics().pool.misses, allocations);
  EXPECT_THAT(device.read(reused), Each(0));
}

TEST_P(Runtime, LargeTransfersKeepEachByte) {
  std::vector<std::byte> bytes((17 << 20) + 3);
  std::ranges::generate(bytes, [at = 0U]() mutable { return static_cast<std::byte>(at++ % 251); });
  const Buffer<std::byte> buffer = device.upload(bytes);
  EXPECT_TRUE(device.read(buffer) == bytes);
  EXPECT_THAT(device.read(buffer.slice(253, 2)), ElementsAre(std::byte{2}, std::byte{3}));

  const std::span<const std::byte> all = bytes;
  EXPECT_TRUE(same(device.read(buffer.slice(5, all.size() - 6)), all.subspan(5, all.size() - 6)));
  const std::array parts{all.first(7), all.first(0), all.subspan(7, 9 << 20),
                         all.subspan(7 + (9 << 20))};
  EXPECT_TRUE(same(device.read(device.gather(parts)), all));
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
  const u64 compilations = device.statistics().pipelines.misses;
  device.run(make(), threads(1), out);
  EXPECT_EQ(device.statistics().pipelines.misses, compilations);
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

TEST_P(Runtime, AProfileSavesAsAChromeTrace) {
  const Kernel odd_name{"a \"b\"\n\xFF", {"out"}, [](Out<u32> out) { out[global_index()] = 1; }};
  const Buffer<u32> out = device.allocate<u32>(1);
  const auto events = nlohmann::json::parse(chrome_trace(device.profile([&] {
    device.run(odd_name, threads(1), out);
    device.run(add_one, threads(1), std::vector<u32>(1), out);
  })))["traceEvents"];
  ASSERT_EQ(events.size(), 2);
  EXPECT_EQ(events[0]["name"], "a \"b\"\n\uFFFD");
  EXPECT_EQ(events[0]["ph"], "X");
  EXPECT_EQ(events[0]["ts"], 0);
  EXPECT_GE(events[1]["ts"], events[0]["dur"]);
}

TEST_P(Runtime, AGridCanRepeat) {
  for (const u32 times : {0, 1, 50}) {
    std::vector<u32> seen(2);
    device.run(count_groups, groups(3).times(times), seen);
    EXPECT_EQ(seen[0], 3 * times);
  }
}

TEST_P(Runtime, AListIsRecordedOnceAndRunManyTimes) {
  const Kernel tally{"tally",
                     {"step", "total", "fresh"},
                     {.workgroup_size = 1},
                     [](In<u32> step, InOut<u32> total, Out<u32> fresh) {
                       total[0] += step[0];
                       fresh[0] += total[0];
                     }};
  const Buffer<u32> total = device.allocate<u32>(1);
  std::vector<u32> fresh(1);
  Commands commands = device.commands();
  commands.run(tally, groups(1), std::vector<u32>{5}, total, fresh);
  commands.replay();
  commands.replay();
  commands.replay().wait();
  EXPECT_THAT(fresh, ElementsAre(15));
  commands.submit().wait();
  commands.submit().wait();
  EXPECT_THAT(device.read(total), ElementsAre(20));
}

TEST_P(Runtime, SeveralReadBacksAreInFlightAtOnce) {
  const Buffer<u32> seen = device.allocate<u32>(2);
  std::array<std::array<u32, 2>, 5> results{};
  std::vector<Submission> flights;
  for (std::array<u32, 2>& result : results) {
    Commands commands = device.commands();
    commands.run(count_groups, groups(1), seen);
    commands.read(result, seen);
    flights.push_back(commands.submit());
  }
  for (u32 number = 5; number > 0; --number) {
    flights[number - 1].wait();
    EXPECT_EQ(results.at(number - 1)[0], number);
  }
}

TEST_P(Runtime, ACachedDispatchMakesNothingNew) {
  const Buffer<u32> from = device.upload(std::vector<u32>{1});
  std::vector<u32> to(1);
  device.run(add_one, threads(1), from, to);
  const Statistics before = device.statistics();
  device.run(add_one, threads(1), from, to);
  const Statistics after = device.statistics();
  EXPECT_EQ(after.pool.misses, before.pool.misses);
  EXPECT_GT(after.pool.hits, before.pool.hits);
  EXPECT_EQ(after.pipelines.misses, before.pipelines.misses);
  EXPECT_EQ(after.pipelines.hits, before.pipelines.hits + 1);
  EXPECT_EQ(after.bind_groups.misses, before.bind_groups.misses);
  EXPECT_EQ(after.uploaded_bytes, before.uploaded_bytes);
  EXPECT_EQ(after.downloaded_bytes, before.downloaded_bytes + 4);
}

TEST(Caches, AreBounded) {
  const Device device = Device::open({.select = "wgpu"});
  constexpr u64 slices = 600;
  const Buffer<u32> seen = device.allocate<u32>(64 * slices);
  Commands commands = device.commands();
  for (u64 slice = 0; slice < slices; ++slice) {
    commands.run(count_groups, groups(1), seen.slice(64 * slice, 2));
  }
  commands.submit().wait();
  EXPECT_EQ(std::ranges::count(device.read(seen), 1), slices);
  EXPECT_EQ(device.statistics().bind_groups.entries, 512);

  const Device reference = Device::open({.select = "reference"});
  std::vector<Kernel> kernels;
  std::vector<Buffer<u32>> buffers;
  for (u32 number = 0; number < slices; ++number) {
    kernels.push_back(
        {"constant", {"out"}, {.workgroup_size = 1}, [=](Out<u32> out) { out[0] = number; }});
    reference.run(kernels.back(), groups(1), buffers.emplace_back(reference.allocate<u32>(1)));
  }
  reference.run(kernels[1], groups(1), buffers[0]);
  EXPECT_THAT(reference.read(buffers[0]), ElementsAre(1));
  buffers.clear();
  EXPECT_EQ(reference.statistics().pipelines.entries, 256);
  EXPECT_EQ(reference.statistics().pool.entries, 512);
}

TEST(Threads, ShareTwoDevices) {
  std::array<std::jthread, 8> workers;
  for (u32 worker = 0; worker < workers.size(); ++worker) {
    workers.at(worker) = std::jthread([worker] {
      const Device& device = worker % 4 == 0 ? reference_device() : best_device();
      for (u32 round = 0; round < 40; ++round) {
        const std::vector<u32> from(1 + round, (100 * worker) + round);
        const Buffer<u32> to = device.allocate<u32>(from.size());
        device.run(add_one, threads(from.size()), from, to);
        EXPECT_THAT(device.read(to), Each(from[0] + 1));
        if (round % 16 == worker) {
          device.trim();
        }
      }
    });
  }
}

TEST(Threads, WorkWhileAnotherCompiles) {
  const auto faults = std::make_shared<Faults>();
  const Device device = faulty_device(faults, false);
  std::vector<u32> to(1);
  std::future<void> other;
  // Each step of the first kernel's compilation waits for a whole run on another thread.
  const auto run_beside = [&] {
    other = std::async(std::launch::async,
                       [&] { device.run(add_one, threads(1), std::vector(to), to); });
    EXPECT_EQ(other.wait_for(std::chrono::minutes(1)), std::future_status::ready);
  };
  const Kernel slow{"slow", {}, [&] {
                      run_beside();
                      faults->on_compile = run_beside;
                    }};
  device.run(slow, groups(1));
  EXPECT_THAT(to, ElementsAre(2));
}

TEST(Open, AnUnknownNameListsTheChoices) {
  EXPECT_TRUE(fails_with(ErrorCode::no_device, "reference interpreter",
                         [] { Device::open({.select = "abacus"}); }));
}

}  // namespace
}  // namespace billow::test
