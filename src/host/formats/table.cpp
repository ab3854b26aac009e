#include "host/formats/table.hpp"

#include <blosc.h>
#include <fmt/format.h>
#include <lz4.h>
#include <zlib-ng.h>
#include <zstd.h>

#include <array>

#include "codec/format.hpp"

namespace billow::host {

const HostFormat& host_format(Format format) {
  static constexpr std::array<HostFormat, 12> rows{{
      {Format::gzip, deflate_decoder, deflate_encoder, true},
      {Format::zlib, deflate_decoder, deflate_encoder, false},
      {Format::deflate, deflate_decoder, deflate_encoder, false},
      {Format::zstd, zstd_decoder, zstd_encoder, true},
      {Format::lz4, lz4_frame_decoder, lz4_frame_encoder, true},
      {Format::lz4_block, lz4_block_decoder, lz4_block_encoder, false},
      {Format::snappy, snappy_decoder, snappy_encoder, false},
      {Format::snappy_framed, snappy_framed_decoder, snappy_framed_encoder, true},
      {Format::blosc, blosc_decoder, blosc_encoder, false},
      {Format::hadoop_snappy, hadoop_decoder, nullptr, true},
      {Format::hadoop_lz4, hadoop_decoder, nullptr, true},
      {Format::lz4_sized, lz4_block_decoder, lz4_block_encoder, false},
  }};
  return *std::ranges::find(rows, codec::row_of(format).info.format, &HostFormat::format);
}

std::string libraries() {
  return fmt::format("zlib-ng {}, libzstd {}, liblz4 {}, libsnappy, c-blosc {}", zlibng_version(),
                     ZSTD_versionString(), LZ4_versionString(), blosc_get_version_string());
}

}  // namespace billow::host
