#pragma once

#include <deque>
#include <span>
#include <vector>

#include "billow/device.hpp"

namespace billow::codec {

/// The input of a stream that has not been decoded yet, as pieces on the device.
class InputQueue {
 public:
  InputQueue(Device device, u64 piece_bytes)
      : device_(std::move(device)), piece_bytes_(piece_bytes) {}

  u64 size() const { return size_; }

  /// Host memory for more input, and then how much of it was filled. A full piece starts on its
  /// way.
  std::span<std::byte> space();
  void commit(u64 bytes);

  /// Appends the caller's buffer, which stays in use until `release`.
  void borrow(const Buffer<std::byte>& bytes);
  void release();

  /// The first `bytes` in one range. Any copying that this takes is recorded.
  Buffer<std::byte> front(Commands& commands, u64 bytes);
  /// At most the first `bytes`, on the host.
  std::vector<std::byte> peek(u64 bytes);
  void drop(u64 bytes);

 private:
  void send();

  Device device_;
  u64 piece_bytes_;
  std::deque<Buffer<std::byte>> pieces_;
  Staging filling_;
  u64 filled_ = 0;
  u64 next_staging_bytes_ = 256 << 10;  ///< It grows, so that a small stream stays small.
  u64 size_ = 0;
};

}  // namespace billow::codec
