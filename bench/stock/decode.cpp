#define ZLIB_CONST
#define ZSTD_STATIC_LINKING_ONLY
#include <lz4.h>
#include <lz4frame.h>
#include <zlib.h>
#include <zstd.h>

#include <algorithm>
#include <memory>

#include "stock/framings.hpp"

namespace billow::stock {
namespace {

std::optional<u64> with_zlib(Format format, View input, std::span<std::byte> output) {
  z_stream stream{.next_in = reinterpret_cast<const Bytef*>(input.data()),
                  .avail_in = static_cast<uInt>(input.size()),
                  .next_out = reinterpret_cast<Bytef*>(output.data()),
                  .avail_out = static_cast<uInt>(output.size())};
  inflateInit2(&stream, format == Format::gzip   ? 16 + MAX_WBITS
                        : format == Format::zlib ? MAX_WBITS
                                                 : -MAX_WBITS);
  int status = inflate(&stream, Z_FINISH);
  // As in Python's gzip module, zeros after a member are passed over.
  const auto has_more = [&] {
    return std::ranges::any_of(input.last(stream.avail_in),
                               [](std::byte byte) { return byte != std::byte{0}; });
  };
  while (status == Z_STREAM_END && format == Format::gzip && has_more()) {
    for (; *stream.next_in == 0; --stream.avail_in) {
      ++stream.next_in;
    }
    inflateReset(&stream);
    status = inflate(&stream, Z_FINISH);
  }
  inflateEnd(&stream);
  return status == Z_STREAM_END ? std::optional(output.size() - stream.avail_out) : std::nullopt;
}

std::optional<u64> with_zstd(View input, std::span<std::byte> output, bool verify) {
  thread_local const std::unique_ptr<ZSTD_DCtx, decltype(&ZSTD_freeDCtx)> context(ZSTD_createDCtx(),
                                                                                  ZSTD_freeDCtx);
  ZSTD_DCtx_setParameter(context.get(), ZSTD_d_forceIgnoreChecksum, verify ? 0 : 1);
  const std::size_t size =
      ZSTD_decompressDCtx(context.get(), output.data(), output.size(), input.data(), input.size());
  return ZSTD_isError(size) == 0 ? std::optional(size) : std::nullopt;
}

std::optional<u64> with_lz4_frame(View input, std::span<std::byte> output, bool verify) {
  LZ4F_dctx* raw = nullptr;
  LZ4F_createDecompressionContext(&raw, LZ4F_VERSION);
  const std::unique_ptr<LZ4F_dctx, decltype(&LZ4F_freeDecompressionContext)> context(
      raw, LZ4F_freeDecompressionContext);
  const LZ4F_decompressOptions_t options{.stableDst = 1, .skipChecksums = verify ? 0U : 1U};
  u64 size = 0;
  while (!input.empty()) {
    std::size_t taken = input.size();
    std::size_t given = output.size() - size;
    if (LZ4F_decompress(raw, output.data() + size, &given, input.data(), &taken, &options) != 0) {
      return std::nullopt;
    }
    input = input.subspan(taken);
    size += given;
  }
  return size;
}

std::optional<u64> with_lz4_block(View input, std::span<std::byte> output) {
  const int size = LZ4_decompress_safe(
      reinterpret_cast<const char*>(input.data()), reinterpret_cast<char*>(output.data()),
      static_cast<int>(input.size()), static_cast<int>(output.size()));
  return size >= 0 ? std::optional<u64>(size) : std::nullopt;
}

}  // namespace

std::optional<u64> decode(Format format, View input, std::span<std::byte> output, bool verify) {
  switch (format) {
    case Format::zstd:
      return with_zstd(input, output, verify);
    case Format::lz4:
      return with_lz4_frame(input, output, verify);
    case Format::lz4_block:
      return with_lz4_block(input, output);
    case Format::snappy:
      return decode_snappy(input, output);
    case Format::snappy_framed:
      return decode_snappy_framed(input, output);
    case Format::blosc:
      return decode_blosc(input, output);
    case Format::hadoop_snappy:
      return decode_hadoop(Format::snappy, input, output);
    case Format::hadoop_lz4:
      return decode_hadoop(Format::lz4_block, input, output);
    case Format::lz4_sized:
      return decode_lz4_sized(input, output);
    default:
      return with_zlib(format, input, output);
  }
}

}  // namespace billow::stock
