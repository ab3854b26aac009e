#include "codec/stream/window.hpp"

#include <algorithm>
#include <bit>

#include "codec/bits/buffers.hpp"

namespace billow::codec {

Window::Window(Device device, u64 max_bytes)
    : device_(std::move(device)),
      max_bytes_(std::min({max_bytes, device_.info().limits.binding_bytes, u64{1} << 31}) / 4 * 4),
      ring_(device_.allocate<std::byte>(4)) {}

u64 Window::most_bytes(u32 reach) const {
  return std::min(std::bit_ceil(u64{reach}), max_bytes_);
}

void Window::append(Commands& commands, const Buffer<std::byte>& bytes, bool is_new_frame,
                    u32 reach) {
  if (is_new_frame) {
    frame_bytes_ = 0;
    kept_ = 0;
    end_ = 0;
  }
  frame_bytes_ += bytes.size();
  u64 wanted = most_bytes(reach);
  while (wanted / 32 * 4 >= std::max<u64>(frame_bytes_, 4)) {
    wanted = wanted / 32 * 4;
  }
  if (wanted > ring_.size()) {
    const Buffer<std::byte> larger = device_.allocate<std::byte>(wanted, Contents::undefined);
    record_copy(commands, larger, ring_.slice(0, kept_));
    ring_ = larger;
    end_ = kept_;
  }
  const u64 count = std::min(bytes.size(), ring_.size());
  const u64 before_wrap = std::min(count, ring_.size() - end_);
  const Buffer<std::byte> newest = bytes.slice(bytes.size() - count, count);
  record_copy(commands, ring_.slice(end_, before_wrap), newest.slice(0, before_wrap));
  record_copy(commands, ring_, newest.slice(before_wrap, count - before_wrap));
  end_ = static_cast<u32>((end_ + count) % ring_.size());
  kept_ = static_cast<u32>(std::min(kept_ + count, ring_.size()));
}

}  // namespace billow::codec
