#pragma once

#include <atomic>

#include "billow/device.hpp"

namespace billow::test {

/// What goes wrong on a faulty device. A test may change it at any time.
struct Faults {
  static constexpr int never = -1;

  /// Allocations that succeed, before all fail.
  std::atomic<int> allocations_left = never;
  std::atomic<bool> is_host_memory = false;
  /// Submissions that succeed, before the device is lost.
  std::atomic<int> submissions_left = never;
  std::atomic<bool> is_stuck = false;
  /// Each submission takes 20 ms, from when those before it have finished.
  std::atomic<bool> is_slow = false;
  /// The device computes the second op wherever a kernel has the first.
  std::optional<std::pair<ir::Op, ir::Op>> wrong_op;
  /// Called once, as the next kernel is compiled.
  std::function<void()> on_compile;
  /// Set before the device is opened, it lowers that limit.
  std::optional<u64> binding_bytes;
};

/// A device whose back end passes its calls on to a real one, unless `faults` says otherwise.
Device faulty_device(std::shared_ptr<Faults> faults, bool is_reference = true,
                     std::chrono::milliseconds timeout = std::chrono::minutes(1),
                     std::function<void()> while_waiting = {});

}  // namespace billow::test
