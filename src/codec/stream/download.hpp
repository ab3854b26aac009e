#pragma once

#include <deque>
#include <future>

#include "billow/decompress.hpp"
#include "codec/stream/frame_hasher.hpp"
#include "codec/stream/observer.hpp"

namespace billow::codec {

/// Where a stream's output goes; one of the first four is given.
struct Destination {
  Stream::HostSink host_sink;
  Stream::DeviceSink device_sink;
  /// As a host sink, but it may keep the pieces.
  std::function<void(const Staging&)> piece_sink;
  std::span<std::byte> memory;  ///< Pieces are copied here in any order.
  bool is_pulled = false;       ///< Pieces wait for `Download::take`.
  Observer* observer = nullptr;
};

/// Brings a stream's output to the host in pieces. Each piece has a thread, which waits for it and
/// then takes its turn at the hasher and at the sink, so that those two overlap with each other and
/// with the device.
class Download {
 public:
  /// For a device sink, output comes back only where the hasher needs it.
  Download(Device device, std::optional<FrameHasher> hasher, const Destination& destination);

  /// Starts on a slab's output, in pieces of `piece_bytes`. Unless they are pulled, it waits
  /// while `pieces` are on their way.
  void push(const Buffer<std::byte>& output, std::vector<FrameEnd> frames, u64 piece_bytes,
            u64 pieces);
  /// Waits until at most this many pieces are on their way, and throws what they threw.
  void drain(u64 pieces = 0);
  /// Waits for the oldest piece that is on its way, if any is.
  std::optional<Staging> take();

 private:
  Device device_;
  std::optional<FrameHasher> hasher_;
  std::function<void(const Staging&)> sink_;
  std::span<std::byte> memory_;  ///< What is left of it.
  bool is_pulled_;
  u64 pushed_ = 0;
  std::future<void> hasher_is_free_;
  std::future<void> sink_is_free_;
  /// Last, since its threads use the rest until they end.
  std::deque<std::future<Staging>> pieces_;
};

}  // namespace billow::codec
