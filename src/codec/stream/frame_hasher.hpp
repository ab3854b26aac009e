#pragma once

#include <memory>
#include <span>

#include "codec/lz/records.hpp"

namespace billow::codec {

/// Verifies the serial checksums of a stream's frames on the host, where one core
/// hashes a long frame far faster than one GPU lane.
class FrameHasher {
 public:
  /// `format` is for its errors.
  FrameHasher(const SerialChecksum& checksum, std::string_view format)
      : hasher_(checksum.host_hasher()), format_(format) {}

  /// Takes the bytes from `position` on of a slab's output, which begins at `start` in the
  /// stream's. `frames` are the slab's, the open one included. Throws if one ends here with another
  /// checksum.
  void add(std::span<const FrameEnd> frames, u64 start, u64 position,
           std::span<const std::byte> bytes);

 private:
  std::unique_ptr<HostHasher> hasher_;
  std::string_view format_;
  std::size_t frame_ = 0;
};

}  // namespace billow::codec
