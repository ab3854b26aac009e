#define ZLIB_CONST
#include <libdeflate.h>
#include <lz4.h>
#include <lz4frame.h>
#include <lz4hc.h>
#include <zlib.h>
#include <zstd.h>

#include <algorithm>
#include <memory>
#include <stdexcept>

#include "stock/framings.hpp"

namespace billow::stock {
namespace {

void require(bool holds) {
  if (!holds) {
    throw std::runtime_error("a stock encoder failed");
  }
}

/// Calls `feed(piece, is_last)` for each piece between flushes, and at least once.
void in_pieces(View data, const Settings& settings, const std::function<void(View, bool)>& feed) {
  const u64 step = settings.flush_every != 0 ? settings.flush_every : data.size();
  for (; data.size() > step; data = data.subspan(step)) {
    feed(data.first(step), false);
  }
  feed(data, true);
}

Data room_for(View data, const Settings& settings) {
  const u64 flushes = settings.flush_every != 0 ? data.size() / settings.flush_every : 0;
  return Data(data.size() + (data.size() / 6) + (16 * flushes) + 1024);
}

Data with_zlib(Format format, View data, const Settings& settings) {
  const int log = settings.window_log != 0 ? settings.window_log : MAX_WBITS;
  z_stream stream{};
  require(deflateInit2(&stream, settings.level.value_or(6), Z_DEFLATED,
                       format == Format::gzip   ? 16 + log
                       : format == Format::zlib ? log
                                                : -log,
                       settings.mem_level, settings.strategy) == Z_OK);
  if (!settings.dictionary.empty()) {
    deflateSetDictionary(&stream, reinterpret_cast<const Bytef*>(settings.dictionary.data()),
                         static_cast<uInt>(settings.dictionary.size()));
  }
  Data out = room_for(data, settings);
  stream.next_out = reinterpret_cast<Bytef*>(out.data());
  stream.avail_out = static_cast<uInt>(out.size());
  in_pieces(data, settings, [&](View piece, bool is_last) {
    stream.next_in = reinterpret_cast<const Bytef*>(piece.data());
    stream.avail_in = static_cast<uInt>(piece.size());
    require(deflate(&stream, is_last ? Z_FINISH : settings.flush) ==
            (is_last ? Z_STREAM_END : Z_OK));
  });
  out.resize(stream.total_out);
  deflateEnd(&stream);
  return out;
}

Data with_libdeflate(Format format, View data, const Settings& settings) {
  const std::unique_ptr<libdeflate_compressor, decltype(&libdeflate_free_compressor)> compressor(
      libdeflate_alloc_compressor(settings.level.value_or(6)), libdeflate_free_compressor);
  const auto compress = format == Format::gzip   ? libdeflate_gzip_compress
                        : format == Format::zlib ? libdeflate_zlib_compress
                                                 : libdeflate_deflate_compress;
  Data out = room_for(data, settings);
  out.resize(compress(compressor.get(), data.data(), data.size(), out.data(), out.size()));
  return out;
}

Data with_zstd(View data, const Settings& settings) {
  const std::unique_ptr<ZSTD_CCtx, decltype(&ZSTD_freeCCtx)> context(ZSTD_createCCtx(),
                                                                     ZSTD_freeCCtx);
  ZSTD_CCtx_setParameter(context.get(), ZSTD_c_compressionLevel, settings.level.value_or(3));
  ZSTD_CCtx_setParameter(context.get(), ZSTD_c_windowLog, settings.window_log);
  ZSTD_CCtx_setParameter(context.get(), ZSTD_c_enableLongDistanceMatching,
                         settings.window_log > 23 ? 1 : 0);
  ZSTD_CCtx_setParameter(context.get(), ZSTD_c_checksumFlag, settings.checksum ? 1 : 0);
  ZSTD_CCtx_setParameter(context.get(), ZSTD_c_contentSizeFlag, settings.content_size ? 1 : 0);
  ZSTD_CCtx_setPledgedSrcSize(context.get(), data.size());
  ZSTD_CCtx_loadDictionary(context.get(), settings.dictionary.data(), settings.dictionary.size());
  Data out = room_for(data, settings);
  ZSTD_outBuffer to{out.data(), out.size(), 0};
  in_pieces(data, settings, [&](View piece, bool is_last) {
    ZSTD_inBuffer from{piece.data(), piece.size(), 0};
    require(ZSTD_compressStream2(context.get(), &to, &from, is_last ? ZSTD_e_end : ZSTD_e_flush) ==
            0);
  });
  out.resize(to.pos);
  return out;
}

Data with_lz4_frame(View data, const Settings& settings) {
  const LZ4F_preferences_t preferences{
      .frameInfo = {.blockSizeID = settings.window_log != 0 ? static_cast<LZ4F_blockSizeID_t>(
                                                                  (settings.window_log / 2) - 4)
                                                            : LZ4F_max4MB,
                    .blockMode = settings.linked_blocks ? LZ4F_blockLinked : LZ4F_blockIndependent,
                    .contentChecksumFlag =
                        settings.checksum ? LZ4F_contentChecksumEnabled : LZ4F_noContentChecksum,
                    .contentSize = settings.content_size ? data.size() : 0,
                    .blockChecksumFlag = settings.block_checksums ? LZ4F_blockChecksumEnabled
                                                                  : LZ4F_noBlockChecksum},
      .compressionLevel = settings.level.value_or(1),
      .autoFlush = 1};
  LZ4F_cctx* raw = nullptr;
  LZ4F_createCompressionContext(&raw, LZ4F_VERSION);
  const std::unique_ptr<LZ4F_cctx, decltype(&LZ4F_freeCompressionContext)> context(
      raw, LZ4F_freeCompressionContext);
  Data out = room_for(data, settings);
  std::span<std::byte> left = out;
  const auto wrote = [&](std::size_t bytes) {
    require(LZ4F_isError(bytes) == 0);
    left = left.subspan(bytes);
  };
  wrote(LZ4F_compressBegin(raw, left.data(), left.size(), &preferences));
  in_pieces(data, settings, [&](View piece, bool) {
    wrote(LZ4F_compressUpdate(raw, left.data(), left.size(), piece.data(), piece.size(), nullptr));
  });
  wrote(LZ4F_compressEnd(raw, left.data(), left.size(), nullptr));
  out.resize(out.size() - left.size());
  return out;
}

Data with_lz4_block(View data, const Settings& settings) {
  Data out = room_for(data, settings);
  const auto* const from = reinterpret_cast<const char*>(data.data());
  auto* const to = reinterpret_cast<char*>(out.data());
  const auto size = static_cast<int>(data.size());
  const auto room = static_cast<int>(out.size());
  if (!settings.dictionary.empty()) {
    LZ4_stream_t stream;
    LZ4_initStream(&stream, sizeof stream);
    LZ4_loadDict(&stream, reinterpret_cast<const char*>(settings.dictionary.data()),
                 static_cast<int>(settings.dictionary.size()));
    out.resize(LZ4_compress_fast_continue(&stream, from, to, size, room, 1));
  } else if (const int level = settings.level.value_or(1); level > 1) {
    out.resize(LZ4_compress_HC(from, to, size, room, level));
  } else {
    out.resize(LZ4_compress_default(from, to, size, room));
  }
  return out;
}

}  // namespace

Data encode(Format format, View data, const Settings& settings) {
  switch (format) {
    case Format::zstd:
      return with_zstd(data, settings);
    case Format::lz4:
      return with_lz4_frame(data, settings);
    case Format::lz4_block:
      return with_lz4_block(data, settings);
    case Format::snappy:
      return encode_snappy(data);
    case Format::snappy_framed:
      return encode_snappy_framed(data, settings);
    case Format::blosc:
      return encode_blosc(data, settings);
    case Format::hadoop_snappy:
      return encode_hadoop(Format::snappy, data, settings);
    case Format::hadoop_lz4:
      return encode_hadoop(Format::lz4_block, data, settings);
    case Format::lz4_sized:
      return encode_lz4_sized(data, settings);
    default:
      return settings.libdeflate ? with_libdeflate(format, data, settings)
                                 : with_zlib(format, data, settings);
  }
}

}  // namespace billow::stock
