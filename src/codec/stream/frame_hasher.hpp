#pragma once

#include <xxhash.h>

#include <memory>
#include <span>

#include "codec/lz/records.hpp"

namespace billow::codec {

/// Verifies the checksums of zstd or LZ4 frames on the host. They are serial, and one CPU core
/// hashes a long frame far faster than one GPU lane.
class FrameHasher {
 public:
  explicit FrameHasher(Format format);

  /// Takes the bytes from `position` on of a slab's output, which begins at `start` in the
  /// stream's. `frames` are the slab's, the open one included. Throws if one ends here with another
  /// checksum.
  void add(std::span<const FrameEnd> frames, u64 start, u64 position,
           std::span<const std::byte> bytes);

 private:
  void reset();
  void update(std::span<const std::byte> bytes);

  Format format_;
  std::unique_ptr<XXH32_state_t, decltype(&XXH32_freeState)> xxh32_;
  std::unique_ptr<XXH64_state_t, decltype(&XXH64_freeState)> xxh64_;
  std::size_t frame_ = 0;
};

}  // namespace billow::codec
