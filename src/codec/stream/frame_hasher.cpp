#include "codec/stream/frame_hasher.hpp"

#include <algorithm>

#include "codec/stream/faults.hpp"

namespace billow::codec {

FrameHasher::FrameHasher(Format format)
    : format_(format),
      xxh32_(XXH32_createState(), XXH32_freeState),
      xxh64_(XXH64_createState(), XXH64_freeState) {
  reset();
}

void FrameHasher::reset() {
  XXH32_reset(xxh32_.get(), 0);
  XXH64_reset(xxh64_.get(), 0);
}

void FrameHasher::add(std::span<const FrameEnd> frames, u64 position,
                      std::span<const std::byte> bytes) {
  const bool is_zstd = format_ == Format::zstd;
  for (frame_ = position == 0 ? 0 : frame_; frame_ < frames.size(); ++frame_) {
    const FrameEnd& frame = frames[frame_];
    const bool is_hashed = (frame.flags & flag::has_checksum) != 0;
    const u64 count = std::min(bytes.size(), frame.end - position);
    if (is_hashed) {
      is_zstd ? XXH64_update(xxh64_.get(), bytes.data(), count)
              : XXH32_update(xxh32_.get(), bytes.data(), count);
    }
    bytes = bytes.subspan(count);
    position += count;
    if (position < frame.end || (frame.flags & flag::open) != 0) {
      return;
    }
    if (is_hashed && frame.checksum != (is_zstd ? static_cast<u32>(XXH64_digest(xxh64_.get()))
                                                : XXH32_digest(xxh32_.get()))) {
      throw error_for(Stop::bad_checksum, format_, std::nullopt);
    }
    reset();
  }
}

}  // namespace billow::codec
