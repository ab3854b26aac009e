#pragma once

/// Undoes a list of codecs, for a group of chunks at a time.

#include "array/chunk_group.hpp"

namespace billow::array {

class ChunkDecoder {
 public:
  /// `codecs` are in the order of encoding. `memory` is the budget of each decompressor.
  ChunkDecoder(Device device, std::span<const Codec> codecs, u64 chunk_bytes, bool verify,
               u64 memory);

  /// The most bytes that one chunk takes after any step.
  u64 slot_bytes() const;
  /// Leaves each extent with a whole chunk, or throws a `ChunkError`.
  void decode(ChunkGroup& group) const;

 private:
  struct Step {
    Codec codec;
    u64 room;  ///< The most that it may decode a chunk to.
    std::optional<BatchDecoder> decompressor;
  };

  void decompress(const Step& step, const BatchDecoder& decompressor, ChunkGroup& group) const;
  void decompress_blocks(const Step& step, const BatchDecoder& decompressor,
                         ChunkGroup& group) const;
  void unshuffle(const Step& step, std::span<const u32> block_bytes, ChunkGroup& group) const;
  void strip_checksums(const Step& step, ChunkGroup& group) const;

  Device device_;
  u64 chunk_bytes_;
  bool verify_;
  std::vector<Step> steps_;  ///< In the order of decoding.
};

}  // namespace billow::array
