#pragma once

#include <atomic>
#include <mutex>

namespace billow::runtime {

/// A value that the first thread to need it makes, while only those that need it too wait. If
/// making it fails, the next one tries again.
template <class T>
class Lazy {
 public:
  template <class Make>
  const T& get(const Make& make) const {
    if (!is_ready()) {
      const std::scoped_lock lock(making_);
      if (!is_ready()) {
        value_ = make();
        is_ready_ = true;
      }
    }
    return value_;
  }

  bool is_ready() const { return is_ready_; }
  /// Once it is ready.
  const T& operator*() const { return value_; }

 private:
  mutable std::mutex making_;
  mutable std::atomic<bool> is_ready_ = false;
  mutable T value_;
};

}  // namespace billow::runtime
