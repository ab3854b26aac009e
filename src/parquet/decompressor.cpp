#include "parquet/decompressor.hpp"

#include "array/checksums.hpp"

namespace billow::parquet {
namespace {

/// Writers have disagreed on two codecs. LZ4 has Hadoop's framing from Java, and none from early
/// releases of Arrow; a few files have zlib's wrapper in place of gzip's.
std::vector<Format> formats_of(Compression codec) {
  switch (codec) {
    case Compression::snappy:
      return {Format::snappy};
    case Compression::gzip:
      return {Format::gzip, Format::zlib};
    case Compression::lz4:
      return {Format::hadoop_lz4, Format::lz4_block};
    case Compression::zstd:
      return {Format::zstd};
    default:
      return {Format::lz4_block};
  }
}

[[noreturn]] void reject(const Files& files, const LeafPage& bad, ChunkStatus status) {
  if (status == ChunkStatus::bad_checksum) {
    files.reject(*bad.leaf, *bad.page, "its codec's checksum does not match", status);
  }
  files.reject(*bad.leaf, *bad.page,
               status == ChunkStatus::ok || status == ChunkStatus::too_big
                   ? "it does not decompress to the size in its header"
                   : "its compressed data is corrupt");
}

}  // namespace

void Decompressor::check_size(const LeafPage& large) {
  const Page& page = *large.page;
  const u64 levels = page.header.level_bytes();
  const SourceRange range{page.chunk->range.source, page.offset + page.header.header_bytes + levels,
                          page.header.compressed_page_size - levels};
  const Buffer<std::byte> stored = upload_ranges(device_, files_.sources, {&range, 1});
  try_formats(page.chunk->compression, {large}, {{{0, range.size}, {0, page.bytes() - levels}}},
              [&](const BatchDecoder& decoder, std::span<const Chunk> chunks) {
                return decoder.sizes(stored, {&chunks.front().input, 1});
              });
}

void Decompressor::run(std::span<const LeafPage> pages, std::span<const PagePlace> places,
                       const Buffer<std::byte>& stored, const Buffer<std::byte>& to) {
  if (verify_) {
    verify_crcs(pages, places, stored);
  }
  std::map<Compression, std::pair<std::vector<LeafPage>, std::vector<Chunk>>> by_codec;
  for (std::size_t number = 0; number < pages.size(); ++number) {
    if (places[number].compressed.slot.size > 0) {
      auto& [own_pages, chunks] = by_codec[pages[number].page->chunk->compression];
      own_pages.push_back(pages[number]);
      chunks.push_back(places[number].compressed);
    }
  }
  for (auto& [codec, own] : by_codec) {
    try_formats(codec, std::move(own.first), std::move(own.second),
                [&](const BatchDecoder& decoder, std::span<const Chunk> chunks) {
                  return decoder.run(stored, chunks, to);
                });
  }
}

void Decompressor::verify_crcs(std::span<const LeafPage> pages, std::span<const PagePlace> places,
                               const Buffer<std::byte>& stored) const {
  std::vector<Extent> bodies;
  for (std::size_t number = 0; number < pages.size(); ++number) {
    if (pages[number].page->header.crc) {
      bodies.push_back(places[number].body);
    }
  }
  if (bodies.empty()) {
    return;
  }
  const std::vector<array::Summed> sums =
      array::checksums_of(device_, array::Checksum::crc32, stored, bodies);
  auto sum = sums.begin();
  for (const auto& [leaf, page] : pages) {
    if (page->header.crc && page->header.crc != (sum++)->checksum) {
      files_.reject(*leaf, *page, "its CRC does not match", ChunkStatus::bad_checksum);
    }
  }
}

void Decompressor::try_formats(Compression codec, std::vector<LeafPage> pages,
                               std::vector<Chunk> chunks, const Decode& decode) {
  std::vector<ChunkStatus> first_statuses;
  for (const Format format : formats_of(codec)) {
    const DecompressOptions options{.format = format, .verify = verify_, .memory = memory_};
    const std::vector<ChunkResult> results =
        decode(decoders_.try_emplace(format, device_, options).first->second, chunks);
    std::vector<ChunkStatus> statuses;
    for (std::size_t number = 0; number < results.size(); ++number) {
      const auto [status, size] = results[number];
      if (status != ChunkStatus::ok || size != chunks[number].slot.size) {
        pages[statuses.size()] = pages[number];
        chunks[statuses.size()] = chunks[number];
        statuses.push_back(first_statuses.empty() ? status : first_statuses[number]);
      }
    }
    if (statuses.empty()) {
      return;
    }
    chunks.resize(statuses.size());
    first_statuses = std::move(statuses);
  }
  reject(files_, pages.front(), first_statuses.front());
}

}  // namespace billow::parquet
