/// Waiting for a device, and the pool of host threads.

#include <atomic>
#include <thread>

#include "support/faulty_device.hpp"
#include "support/samples.hpp"

namespace billow::test {
namespace {

using namespace std::chrono_literals;

Submission submit_something(const Device& device) {
  Commands commands = device.commands();
  commands.clear(device.allocate<u32>(1));
  return commands.submit();
}

TEST(Waiting, DoesNotTimeOutWhileSubmissionsFinish) {
  const auto faults = std::make_shared<Faults>();
  const Device device = faulty_device(faults, true, 400ms);
  faults->is_stuck = true;
  Submission last;
  for (int count = 0; count < 30; ++count) {
    last = submit_something(device);
  }
  faults->is_slow = true;
  faults->is_stuck = false;
  const auto start = std::chrono::steady_clock::now();
  EXPECT_NO_THROW(last.wait());
  EXPECT_GT(std::chrono::steady_clock::now() - start, 400ms);
}

TEST(Waiting, EndsWithWhatItsCallbackThrows) {
  const auto faults = std::make_shared<Faults>();
  const Device device = faulty_device(faults, true, 1min, [] { throw std::length_error("stop"); });
  faults->is_stuck = true;
  Submission submission = submit_something(device);
  EXPECT_THROW(submission.wait(), std::length_error);
  faults->is_stuck = false;
  EXPECT_NO_THROW(submission.wait());
}

TEST(Threads, MakeEachCallOnceEvenInNestedLoops) {
  std::array<std::atomic<int>, 300> calls{};
  parallel_for(3, [&](std::size_t outer) {
    parallel_for(100, [&](std::size_t inner) { calls.at((100 * outer) + inner) += 1; });
  });
  EXPECT_TRUE(std::ranges::all_of(calls, [](const std::atomic<int>& count) { return count == 1; }));
}

TEST(Threads, PassOnAnExceptionAndBeginNoMoreCalls) {
  std::atomic<int> calls = 0;
  const auto fail = [&](std::size_t) {
    calls += 1;
    throw std::length_error("enough");
  };
  EXPECT_THROW(parallel_for(1000, fail), std::length_error);
  EXPECT_LE(calls, std::thread::hardware_concurrency());
}

TEST(Threads, CopyAnySize) {
  const Data from = noise((3 << 20) + 5);
  Data to(from.size());
  parallel_copy(to, from);
  EXPECT_TRUE(same(to, from));
  EXPECT_TRUE(fails_with(ErrorCode::invalid_argument, "cannot be copied",
                         [&] { parallel_copy(std::span(to).first(9), from); }));
}

}  // namespace
}  // namespace billow::test
