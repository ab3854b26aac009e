#pragma once

#include "codec/lz/records.hpp"

namespace billow::codec {

/// The last bytes of a stream's open frame, in a ring on the device. It grows with what the frame
/// has really produced, up to the `reach` that its header allows to matches.
class Window {
 public:
  /// The ring stays within `max_bytes`.
  Window(Device device, u64 max_bytes);

  /// Records the copy of a slab's output for the open frame. `is_new_frame` forgets what came
  /// before.
  void append(Commands& commands, const Buffer<std::byte>& bytes, bool is_new_frame, u32 reach);

  /// What the ring may grow to for a frame whose matches have this reach.
  u64 most_bytes(u32 reach) const;
  Buffer<u32> words() const { return ring_.as<u32>(); }
  History history(u32 checksum) const { return {to_count64(frame_bytes_), checksum, kept_, end_}; }

 private:
  Device device_;
  u64 max_bytes_;
  Buffer<std::byte> ring_;
  u64 frame_bytes_ = 0;
  u32 kept_ = 0;
  u32 end_ = 0;  ///< Of the bytes in the ring. A ring that can still grow has not wrapped.
};

}  // namespace billow::codec
