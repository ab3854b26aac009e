/// A device that fails at any point gives an error, and the next call works.

#include <malloc.h>
#include <unistd.h>

#include <fstream>
#include <thread>

#include "support/batch.hpp"
#include "support/faulty_device.hpp"

#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/allocator_interface.h>
#endif

namespace billow::test {
namespace {

using namespace std::chrono_literals;

class DeviceFaults : public testing::Test {
 protected:
  void decode() const {
    EXPECT_TRUE(same(decompress(device, compressed, {.memory = 1 << 20}), original));
    TestBatch batch;
    batch.add_valid(compressed, original);
    batch.run(device, {.format = Format::lz4});
  }

  /// Lets the countdown reach zero at each point in turn, and returns how many there were.
  int fail_everywhere(std::atomic<int>& countdown, ErrorCode expected) const {
    for (int allowed = 0;; ++allowed) {
      device.trim();
      countdown = allowed;
      try {
        decode();
        countdown = Faults::never;
        return allowed;
      } catch (const Error& error) {
        EXPECT_EQ(error.code(), expected) << error.what();
      }
    }
  }

  const std::shared_ptr<Faults> faults = std::make_shared<Faults>();
  const Device device = faulty_device(faults, false);
  const Data original = joined({text(2000), Data(300'000), text(2000, 2)});
  const Data compressed = encode(Format::lz4, original);
};

TEST_F(DeviceFaults, AnyAllocationMayFail) {
  EXPECT_GT(fail_everywhere(faults->allocations_left, ErrorCode::out_of_memory), 20);
  device.trim();
  EXPECT_EQ(device.statistics().device_bytes, 0);
}

TEST_F(DeviceFaults, AnySubmissionMayFindTheDeviceLost) {
  EXPECT_GT(fail_everywhere(faults->submissions_left, ErrorCode::device_lost), 10);
}

TEST_F(DeviceFaults, ADeviceThatHangsTimesOut) {
  const Device impatient = faulty_device(faults, true, 20ms);
  const Data line = encode(Format::gzip, text(50));
  faults->is_stuck = true;
  EXPECT_TRUE(
      fails_with(ErrorCode::timeout, "did not finish", [&] { decompress(impatient, line); }));
  faults->is_stuck = false;
  EXPECT_TRUE(same(decompress(impatient, line), text(50)));
}

u64 resident_bytes() {
  u64 all = 0;
  u64 resident = 0;
  std::ifstream("/proc/self/statm") >> all >> resident;
  return resident * getpagesize();
}

/// Returns with nothing in the pool, and nothing that the allocator could give back.
void decode_mixed_batches(const Device& device, u64 count) {
  {
    std::array<std::jthread, 8> workers;
    for (u32 worker = 0; worker < workers.size(); ++worker) {
      workers.at(worker) = std::jthread([&, worker] {
        std::mt19937 random(worker);
        for (u64 round = worker; round < count; round += workers.size()) {
          const Format format = all_formats.at(random() % all_formats.size());
          TestBatch batch;
          for (u64 chunks = random() % 6; chunks > 0; --chunks) {
            const Data original = mixture(random() % 20'000, static_cast<u32>(round));
            batch.add_valid(encode(format, original), original);
            batch.add(noise(random() % 100), 1000);
          }
          batch.run(device, {.format = format});
        }
      });
    }
  }
  device.trim();
  malloc_trim(0);
#ifdef __SANITIZE_ADDRESS__
  __sanitizer_purge_allocator();
#endif
}

/// BILLOW_SOAK asks for more batches.
TEST(Soak, MixedBatchesFromManyThreadsLeaveNoMemoryBehind) {
  const Device& device = best_device();
  const u64 count = setting("BILLOW_SOAK", 48);
  decode_mixed_batches(device, std::max<u64>(count / 10, 48));  // Compiles, and fills each cache.
  const Statistics before = device.statistics();
  const u64 resident_before = resident_bytes();
  decode_mixed_batches(device, count);
  RecordProperty("growth", static_cast<i32>(resident_bytes() - resident_before));
  EXPECT_LT(resident_bytes(), resident_before + (16 << 20));
  EXPECT_EQ(device.statistics().device_bytes, before.device_bytes);
  EXPECT_EQ(device.statistics().staging_bytes, before.staging_bytes);
}

}  // namespace
}  // namespace billow::test
