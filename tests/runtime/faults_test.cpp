#include <dlfcn.h>
#include <webgpu.h>

#include "support/devices.hpp"
#include "support/faulty_device.hpp"

namespace {
thread_local WGPUDevice last_opened = nullptr;
}  // namespace

/// Stands in front of wgpu's function, only to learn the device's handle.
WGPUQueue wgpuDeviceGetQueue(WGPUDevice device) {
  last_opened = device;
  return reinterpret_cast<WGPUProcDeviceGetQueue>(dlsym(RTLD_NEXT, "wgpuDeviceGetQueue"))(device);
}

namespace billow::test {
namespace {

using namespace std::chrono_literals;
using testing::ElementsAre;

const Kernel add{"add", {"from", "to"}, {.workgroup_size = 1}, [](In<u32> from, InOut<u32> to) {
                   check(from[0] < 100, "small", from[0]);
                   to[0] += from[0];
                 }};

u32 sum_on(const Device& device, u32 a, u32 b) {
  std::array total{a};
  device.run(add, groups(1), std::array{b}, total);
  return total[0];
}

TEST(Faults, RunningOutOfMemoryAtAnyPointRecordsNothing) {
  for (const bool is_host : {false, true}) {
    for (int allowed = 0; allowed < 7; ++allowed) {
      const auto faults = std::make_shared<Faults>();
      const Device device = faulty_device(faults);
      faults->is_host_memory = is_host;
      faults->allocations_left = allowed;
      std::array total{1U};
      Commands commands = device.commands();
      EXPECT_TRUE(fails_with(ErrorCode::out_of_memory, is_host ? "host" : "device", [&] {
        commands.run(add, groups(1), std::array{2U}, total);
      })) << allowed;
      faults->allocations_left = Faults::never;
      commands.submit().wait();
      EXPECT_THAT(total, ElementsAre(1));
      EXPECT_EQ(sum_on(device, 1, 2), 3);
    }
  }
}

TEST(Faults, AWaitTimesOutAndCanBeTriedAgain) {
  const auto faults = std::make_shared<Faults>();
  const Device device = faulty_device(faults, true, 5ms);
  std::array total{1U};
  Commands commands = device.commands();
  commands.run(add, groups(1), std::array{2U}, total);
  faults->is_stuck = true;
  Submission submission = commands.submit();
  EXPECT_TRUE(fails_with(ErrorCode::timeout, "within 5ms", [&] { submission.wait(); }));
  faults->is_stuck = false;
  submission.wait();
  EXPECT_THAT(total, ElementsAre(3));
}

TEST(Faults, ALostDeviceIsAnErrorAndANewOneWorks) {
  const Device lost = Device::open({.select = "wgpu"});
  EXPECT_EQ(sum_on(lost, 1, 2), 3);
  wgpuDeviceDestroy(last_opened);
  for (int attempt = 0; attempt < 2; ++attempt) {
    EXPECT_TRUE(fails_with(ErrorCode::device_lost, "open it again", [&] { sum_on(lost, 1, 2); }));
  }
  EXPECT_EQ(sum_on(Device::open({.select = "wgpu", .debug = true}), 1, 2), 3);
}

}  // namespace
}  // namespace billow::test
