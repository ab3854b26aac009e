/// The two ways in which a device decodes a segment.

#include <atomic>
#include <condition_variable>
#include <deque>
#include <future>
#include <mutex>

#include "codec/stream/drivers.hpp"
#include "seek/engine.hpp"

namespace billow::seek {
namespace {

/// It reads and decodes only when it is asked for output.
class OnDemand final : public Pieces {
 public:
  explicit OnDemand(codec::PulledStream stream) : stream_(std::move(stream)) {}

  View next() override { return stream_.next(); }
  StreamSummary summary() const override { return stream_.summary(); }

 private:
  codec::PulledStream stream_;
};

/// It has a thread of its own, so that reading the input, decoding and the caller's use of the
/// output all overlap. Until the end, its summary has only the format.
class ReadAhead final : public Pieces {
 public:
  ReadAhead(const Device& device, const DecompressOptions& options, const Feed& feed,
            codec::Observer& observer)
      : feed_(feed),
        decoding_(
            std::async(std::launch::async, &ReadAhead::decode, this, device, options, &observer)) {}
  ReadAhead(const ReadAhead&) = delete;
  ReadAhead& operator=(const ReadAhead&) = delete;
  ~ReadAhead() override {
    set([&] { is_abandoned_ = true; });
  }

  View next() override {
    lent_ = {};
    std::unique_lock lock(mutex_);
    while (
        !has_changed_.wait_for(lock, patience, [&] { return !offered_.empty() || has_ended_; })) {
      lock.unlock();
      feed_.while_waiting();
      lock.lock();
    }
    if (offered_.empty()) {
      summary_ = decoding_.get();
      return {};
    }
    summary_ = {format_};
    lent_ = offered_.front();
    offered_.pop_front();
    has_changed_.notify_all();
    lock.unlock();
    return lent_.bytes();
  }

  StreamSummary summary() const override { return summary_; }

 private:
  /// Thrown through a stream whose output nobody will take.
  struct Abandoned : std::exception {};

  StreamSummary decode(const Device& device, const DecompressOptions& options,
                       codec::Observer* observer) {
    const std::shared_ptr<void> at_end(nullptr, [&](void*) { set([&] { has_ended_ = true; }); });
    codec::GuardedDecoder decoder(
        device, options,
        {.piece_sink = std::bind_front(&ReadAhead::offer, this), .observer = observer});
    decoder.use([&](const codec::StreamDecoder& inner) { format_at_ = &inner.summary().format; });
    decoder.write_from([&](std::span<std::byte> space) {
      if (is_abandoned_) {
        throw Abandoned();
      }
      return feed_.read(space);
    });
    return decoder.finish();
  }

  /// A piece waits ahead of the caller, who then need not wait for threads to wake in turn.
  void offer(const Staging& piece) {
    set([&] {
      offered_.push_back(piece);
      format_ = *format_at_;
    });
    std::unique_lock lock(mutex_);
    has_changed_.wait(lock, [&] { return offered_.size() < 2 || is_abandoned_; });
    if (is_abandoned_) {
      throw Abandoned();
    }
  }

  void set(const std::function<void()>& change) {
    const std::scoped_lock lock(mutex_);
    change();
    has_changed_.notify_all();
  }

  const Feed& feed_;
  StreamSummary summary_;
  Staging lent_;  ///< The piece that the caller has.

  std::mutex mutex_;  ///< For the next five.
  std::condition_variable has_changed_;
  std::deque<Staging> offered_;
  Format format_ = Format::automatic;
  bool has_ended_ = false;
  std::atomic<bool> is_abandoned_ = false;

  const Format* format_at_ = nullptr;           ///< The decoder sets that before it has any output.
  std::shared_future<StreamSummary> decoding_;  ///< Last, since its thread uses the rest.
};

}  // namespace

Engine engine_of(const Device& device) {
  return [device](const DecompressOptions& options, const Feed& feed, codec::Observer& observer) {
    std::unique_ptr<Pieces> pieces;
    if (feed.may_read_ahead) {
      pieces = std::make_unique<ReadAhead>(device, options, feed, observer);
    } else {
      pieces =
          std::make_unique<OnDemand>(codec::PulledStream(device, options, feed.read, &observer));
    }
    pieces->device = device;
    return pieces;
  };
}

}  // namespace billow::seek
