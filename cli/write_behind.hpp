#pragma once

#include <condition_variable>
#include <future>
#include <mutex>
#include <vector>

#include "output.hpp"

namespace billow::cli {

/// Writes a long output on a thread of its own, so that the host decodes meanwhile.
class WriteBehind {
 public:
  explicit WriteBehind(const OutputFile& output) : output_(output) {}
  WriteBehind(const WriteBehind&) = delete;
  WriteBehind& operator=(const WriteBehind&) = delete;
  /// It first writes what it was given, so that the output before a fault is not lost.
  ~WriteBehind();

  void write(std::span<const std::byte> bytes);
  /// Returns once all has been written. Any later write is done at once, by its caller.
  void finish();

 private:
  void write_all();
  void close();

  const OutputFile& output_;
  std::size_t given_ = 0;
  std::future<void> writer_;

  std::mutex mutex_;  ///< For all below.
  std::condition_variable has_changed_;
  std::vector<std::byte> waiting_;
  bool is_closed_ = false;
};

}  // namespace billow::cli
