#pragma once

/// Verifies pages as they are stored, and undoes their codecs.

#include <map>

#include "parquet/batch.hpp"

namespace billow::parquet {

class Decompressor {
 public:
  Decompressor(const Device& device, const Files& files, bool verify, u64 memory)
      : device_(device), files_(files), verify_(verify), memory_(memory) {}

  /// Parses a page to see that it gives as many bytes as its header says. It needs no room for
  /// them.
  void check_size(const LeafPage& page);

  /// Fills the slots of `places`, which go with `pages`.
  void run(std::span<const LeafPage> pages, std::span<const PagePlace> places,
           const Buffer<std::byte>& stored, const Buffer<std::byte>& to);

 private:
  using Decode =
      std::function<std::vector<ChunkResult>(const BatchDecoder&, std::span<const Chunk>)>;

  void verify_crcs(std::span<const LeafPage> pages, std::span<const PagePlace> places,
                   const Buffer<std::byte>& stored) const;
  /// Each of the codec's formats gets the pages that those before it have failed on.
  void try_formats(Compression codec, std::vector<LeafPage> pages, std::vector<Chunk> chunks,
                   const Decode& decode);

  const Device& device_;
  const Files& files_;
  bool verify_;
  u64 memory_;
  std::map<Format, BatchDecoder> decoders_;
};

}  // namespace billow::parquet
