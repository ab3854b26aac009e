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
      {Format::gzip, deflate_decoder, deflate_encoder, Joins::always},
      {Format::zlib, deflate_decoder, deflate_encoder, Joins::never},
      {Format::deflate, deflate_decoder, deflate_encoder, Joins::never},
      {Format::zstd, zstd_decoder, zstd_encoder, Joins::unless_seekable},
      {Format::lz4, lz4_frame_decoder, lz4_frame_encoder, Joins::always},
      {Format::lz4_block, lz4_block_decoder, lz4_block_encoder, Joins::never},
      {Format::snappy, snappy_decoder, snappy_encoder, Joins::never},
      {Format::snappy_framed, snappy_framed_decoder, snappy_framed_encoder, Joins::always},
      {Format::blosc, blosc_decoder, blosc_encoder, Joins::never},
      {Format::hadoop_snappy, hadoop_decoder, nullptr, Joins::always},
      {Format::hadoop_lz4, hadoop_decoder, nullptr, Joins::always},
      {Format::lz4_sized, lz4_block_decoder, lz4_block_encoder, Joins::never},
  }};
  return *std::ranges::find(rows, codec::row_of(format).info.format, &HostFormat::format);
}

std::string libraries() {
  return fmt::format("zlib-ng {}, libzstd {}, liblz4 {}, libsnappy, c-blosc {}", zlibng_version(),
                     ZSTD_versionString(), LZ4_versionString(), blosc_get_version_string());
}

}  // namespace billow::host
