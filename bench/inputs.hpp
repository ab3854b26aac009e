#pragma once

/// The data that the cases decode.

#include "measure.hpp"

namespace billow::bench {

/// The files of a `.tar.zst` by name, or any other file as it is.
std::map<std::string, Data> load_corpus(const std::filesystem::path& path);
Data repeat_to(View corpus, u64 bytes);

/// Data of other shapes, which is made a chunk of this size at a time.
inline constexpr u64 made_chunk_bytes = 64 << 10;
/// Rows of 4,096 floats that walk from 280 by normal steps of 0.02, rounded to two decimals. The
/// bytes of each chunk are shuffled.
Data shuffled_floats(u64 bytes);
/// Runs of a byte from 0 to 3, of geometric length with a mean of 500.
Data byte_runs(u64 bytes);
Data random_bytes(u64 bytes);

struct Batch {
  Format format;
  View original;
  Data input;
  std::vector<Chunk> chunks;
};

Batch make_batch(Format format, View original, u64 chunk_bytes, const stock::Settings& settings);

/// One gzip member of `data`, `repeats` times over, as `gzip -6` would write it but for a flush
/// every 16 MiB, which lets all cores compress it.
Data gzip_member(View data, u64 repeats = 1);
/// One gzip member, or one frame as the `zstd` or `lz4` command writes it by default.
Data make_stream(Format format, View data);

/// The formats of the stream cases, by the names that results give them.
inline constexpr std::array stream_formats{std::pair{"lz4", Format::lz4},
                                           std::pair{"deflate", Format::gzip},
                                           std::pair{"zstd", Format::zstd}};

}  // namespace billow::bench
