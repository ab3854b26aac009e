#include "write_behind.hpp"

namespace billow::cli {
namespace {

/// The output that is worth a thread, and that may wait for it before the decoder has to.
constexpr std::size_t enough_bytes = 2 << 20;

}  // namespace

WriteBehind::~WriteBehind() {
  close();
  if (writer_.valid()) {
    writer_.wait();
  }
}

void WriteBehind::write(std::span<const std::byte> bytes) {
  std::unique_lock lock(mutex_);
  has_changed_.wait(lock, [&] { return waiting_.size() < enough_bytes || is_closed_; });
  if (is_closed_ || given_ < enough_bytes || output_.is_device()) {
    lock.unlock();
    if (writer_.valid()) {
      writer_.get();
    }
    output_.write(bytes);
    given_ += bytes.size();
    return;
  }
  waiting_.insert(waiting_.end(), bytes.begin(), bytes.end());
  has_changed_.notify_one();
  if (!writer_.valid()) {
    writer_ = std::async(std::launch::async, &WriteBehind::write_all, this);
  }
}

void WriteBehind::finish() {
  close();
  if (writer_.valid()) {
    writer_.get();
  }
}

void WriteBehind::write_all() try {
  std::vector<std::byte> taken;
  do {
    output_.write(taken);
    taken.clear();
    std::unique_lock lock(mutex_);
    has_changed_.wait(lock, [&] { return !waiting_.empty() || is_closed_; });
    std::swap(taken, waiting_);
    has_changed_.notify_one();
  } while (!taken.empty());
} catch (...) {
  close();
  throw;
}

void WriteBehind::close() {
  const std::scoped_lock lock(mutex_);
  is_closed_ = true;
  has_changed_.notify_one();
}

}  // namespace billow::cli
