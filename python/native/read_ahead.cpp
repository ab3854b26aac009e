#include "read_ahead.hpp"

#include "gil.hpp"

namespace billow::python {
namespace {

using namespace std::chrono_literals;

/// Thrown through a stream whose output nobody will take.
struct Abandoned : std::exception {};

}  // namespace

ReadAhead::ReadAhead(const Device& device, const DecompressOptions& options, host::Source source)
    : decoding_(std::async(std::launch::async, &ReadAhead::decode, this, device, options,
                           std::move(source))) {}

ReadAhead::~ReadAhead() {
  set([&] { is_abandoned_ = true; });
}

std::span<const std::byte> ReadAhead::next() {
  if (std::exchange(has_lent_, false)) {
    set([&] { offered_ = {}; });
  }
  std::unique_lock lock(mutex_);
  while (!has_changed_.wait_for(lock, 50ms, [&] { return !offered_.empty() || has_ended_; })) {
    lock.unlock();
    check_signals();
    lock.lock();
  }
  if (has_ended_) {
    summary_ = decoding_.get();
  }
  has_lent_ = !has_ended_;
  return offered_;
}

StreamSummary ReadAhead::decode(const Device& device, const DecompressOptions& options,
                                const host::Source& source) {
  const std::shared_ptr<void> at_end(nullptr, [&](void*) { set([&] { has_ended_ = true; }); });
  Stream stream(device, options, Stream::HostSink(std::bind_front(&ReadAhead::offer, this)));
  stream.write_from([&](std::span<std::byte> space) {
    if (is_abandoned_) {
      throw Abandoned();
    }
    return source(space);
  });
  const StreamSummary summary = stream.finish();
  if (!options.allow_stray_bytes) {
    host::refuse_stray_bytes(summary);
  }
  return summary;
}

/// Returns once the caller is done with the piece.
void ReadAhead::offer(std::span<const std::byte> piece) {
  set([&] { offered_ = piece; });
  std::unique_lock lock(mutex_);
  has_changed_.wait(lock, [&] { return offered_.empty() || is_abandoned_; });
  if (is_abandoned_) {
    throw Abandoned();
  }
}

void ReadAhead::set(const std::function<void()>& change) {
  const std::scoped_lock lock(mutex_);
  change();
  has_changed_.notify_all();
}

}  // namespace billow::python
