#pragma once

/// The stock encoders and decoders, for tests, the demo and the benchmark.

#include <billow/decompress.hpp>
#include <filesystem>
#include <optional>

namespace billow::stock {

using Data = std::vector<std::byte>;
using View = std::span<const std::byte>;

struct BloscSettings {
  const char* codec = "lz4";
  int shuffle = 1;  ///< None, bytes or bits.
  u64 element_bytes = 4;
  u64 block_bytes = 0;
  int threads = 1;  ///< With more, blocks may lie in any order.
};

/// What is left out is the library's default. Each format reads the settings that it has.
struct Settings {
  std::optional<int> level;
  int strategy = 0;     ///< zlib's.
  int window_log = 0;   ///< zlib's and zstd's; for LZ4 frames, that of the block size.
  int mem_level = 8;    ///< zlib's, which sets the size of its blocks.
  u64 flush_every = 0;  ///< Bytes of input between flushes.
  int flush = 2;        ///< zlib's kind of flush; `Z_SYNC_FLUSH` unless it is set.
  bool libdeflate = false;
  bool checksum = true;
  bool content_size = true;
  bool linked_blocks = false;
  bool block_checksums = false;
  View dictionary;
  u64 chunks_per_block = 1;  ///< Hadoop's, each of `flush_every` bytes.
  BloscSettings blosc;
};

Data encode(Format format, View data, const Settings& settings = {});

/// Decodes with the format's own library, and returns the size, or nothing if that refuses the
/// input.
std::optional<u64> decode(Format format, View input, std::span<std::byte> output,
                          bool verify = true);

Data read_file(const std::filesystem::path& path);
void write_file(const std::filesystem::path& path, View bytes);

inline void append(Data& to, View more) {
  to.insert(to.end(), more.begin(), more.end());
}

inline View bytes_of(std::string_view text) {
  return std::as_bytes(std::span(text));
}

inline std::string_view text_of(View bytes) {
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

}  // namespace billow::stock
