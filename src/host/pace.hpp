#pragma once

/// What the host's own speed says that a GPU would save.

#include <algorithm>
#include <utility>

#include "billow/chooser.hpp"

namespace billow::host {

/// Adds the length of its life to a total.
class Stopwatch {
 public:
  explicit Stopwatch(Seconds& total) : total_(total) {}
  Stopwatch(const Stopwatch&) = delete;
  Stopwatch& operator=(const Stopwatch&) = delete;
  ~Stopwatch() { total_ += std::chrono::steady_clock::now() - start_; }

 private:
  Seconds& total_;
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
};

/// The host's progress with one job.
struct Pace {
  /// `bytes` of uncompressed data are done, and `left` times as many remain. A successor that
  /// `starts_over` does all of them again.
  Saving saving(u64 bytes, double left, bool starts_over) {
    // The first moments are no guide to a long job: they are cold, and one interruption skews them.
    constexpr double longest_forecast = 25;
    const auto done = static_cast<double>(bytes);
    const Seconds spent = working - waiting;
    const Seconds ahead = (spent * left) - gpu_time(done * (left + (starts_over ? 1 : 0)));
    const Seconds before = std::exchange(missed, std::max(missed, spent - gpu_time(done)));
    return {std::min(ahead, longest_forecast * spent), missed - before};
  }

  Seconds working{};
  Seconds waiting{};  ///< The part of that which went on input and output.
  Seconds missed{};
};

/// Throws unless the device has most of a budget free, as one that others are using may not.
inline void require_free_memory(const Device& device, u64 budget) {
  constexpr u64 enough = u64{1} << 30;
  const u64 bytes = std::min({budget, enough, device.info().limits.buffer_bytes}) / 4 * 3;
  device.allocate<std::byte>(bytes, Contents::undefined);
  device.trim();
}

}  // namespace billow::host
