#pragma once

#include <atomic>
#include <billow/host.hpp>
#include <condition_variable>
#include <future>
#include <mutex>

namespace billow::python {

/// Decodes a stream on a device from a thread of its own, so that reading the input, decoding and
/// the caller's use of the output all overlap. The source must not need Python.
class ReadAhead {
 public:
  ReadAhead(const Device& device, const DecompressOptions& options, host::Source source);
  ReadAhead(const ReadAhead&) = delete;
  ReadAhead& operator=(const ReadAhead&) = delete;
  ~ReadAhead();

  /// The next piece of output, which lasts until the next call. An empty one is the end.
  std::span<const std::byte> next();
  /// It is known once `next` has given the end.
  const StreamSummary& summary() const { return summary_; }

 private:
  StreamSummary decode(const Device& device, const DecompressOptions& options,
                       const host::Source& source);
  void offer(std::span<const std::byte> piece);
  void set(const std::function<void()>& change);

  StreamSummary summary_;
  bool has_lent_ = false;  ///< Whether the caller has the piece that is on offer.

  std::mutex mutex_;  ///< For the next three.
  std::condition_variable has_changed_;
  std::span<const std::byte> offered_;
  bool has_ended_ = false;
  std::atomic<bool> is_abandoned_ = false;

  std::shared_future<StreamSummary> decoding_;  ///< Last, since its thread uses the rest.
};

}  // namespace billow::python
