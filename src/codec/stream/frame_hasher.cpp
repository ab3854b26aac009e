#include "codec/stream/frame_hasher.hpp"

#include <algorithm>
#include <atomic>
#include <thread>

#include "billow/threads.hpp"
#include "codec/stream/faults.hpp"

namespace billow::codec {
namespace {

/// Calls `take` for each block of `bytes`, in order. Bytes from the device are in no cache, and a
/// core that waits for memory hashes at a third of its speed. So a few cores take turns, and each
/// loads its next block into its own cache while the others hash.
void in_relay(std::span<const std::byte> bytes,
              const std::function<void(std::span<const std::byte>)>& take) {
  constexpr std::size_t block_bytes = 256 << 10;
  constexpr std::size_t cache_line = 64;
  const std::size_t runners =
      bytes.size() >= 8 * block_bytes && std::thread::hardware_concurrency() >= 8 ? 3 : 1;
  std::atomic<std::size_t> turn = 0;
  std::atomic<std::size_t> next = 0;
  const auto run = [&](std::size_t /*runner*/) {
    for (std::size_t at = next.fetch_add(block_bytes); at < bytes.size();
         at = next.fetch_add(block_bytes)) {
      const auto block = bytes.subspan(at, std::min(block_bytes, bytes.size() - at));
      for (std::size_t line = 0; line < block.size() && turn != at; line += cache_line) {
        [[maybe_unused]] const volatile std::byte loaded = block[line];
      }
      while (turn != at) {
        std::this_thread::yield();
      }
      take(block);
      turn = at + block_bytes;
    }
  };
  parallel_for(runners, run);
}

}  // namespace

void FrameHasher::add(std::span<const FrameEnd> frames, u64 start, u64 position,
                      std::span<const std::byte> bytes) {
  for (frame_ = position == 0 ? 0 : frame_; frame_ < frames.size(); ++frame_) {
    const FrameEnd& frame = frames[frame_];
    const bool is_hashed = (frame.flags & flag::has_checksum) != 0;
    const u64 count = std::min(bytes.size(), frame.end - position);
    if (is_hashed) {
      in_relay(bytes.first(count), std::bind_front(&HostHasher::add, hasher_.get()));
    }
    bytes = bytes.subspan(count);
    position += count;
    if (position < frame.end || (frame.flags & flag::open) != 0) {
      return;
    }
    if (is_hashed && frame.checksum != hasher_->finish()) {
      std::rethrow_exception(
          error_for(Stop::bad_checksum, format_, Side::output, start + position));
    }
  }
}

}  // namespace billow::codec
