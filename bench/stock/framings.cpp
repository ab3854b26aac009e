/// The formats that libsnappy and c-blosc serve, and the small framings that have no library.

#include "stock/framings.hpp"

#include <blosc.h>
#include <snappy.h>

#include <algorithm>
#include <array>
#include <bit>
#include <utility>

namespace billow::stock {
namespace {

constexpr std::string_view stream_identifier{"\xFF\x06\0\0sNaPpY", 10};
constexpr u64 snappy_chunk_bytes = 65536;

void append_word(Data& to, u32 word, std::endian order = std::endian::little) {
  auto bytes = std::bit_cast<std::array<std::byte, 4>>(word);
  if (order == std::endian::big) {
    std::ranges::reverse(bytes);
  }
  append(to, bytes);
}

/// Takes `count` bytes from the front, or nothing if there are fewer.
std::optional<View> take(View& from, u64 count) {
  if (from.size() < count) {
    return std::nullopt;
  }
  return std::exchange(from, from.subspan(count)).first(count);
}

std::optional<u32> take_word(View& from, std::endian order = std::endian::little) {
  const std::optional<View> bytes = take(from, 4);
  if (!bytes) {
    return std::nullopt;
  }
  std::array<std::byte, 4> word{};
  std::ranges::copy(*bytes, word.begin());
  if (order == std::endian::big) {
    std::ranges::reverse(word);
  }
  return std::bit_cast<u32>(word);
}

void in_parts(View data, u64 size, const std::function<void(View)>& visit) {
  for (; !data.empty(); data = data.subspan(std::min(size, data.size()))) {
    visit(data.first(std::min(size, data.size())));
  }
}

u32 masked_crc32c(View bytes) {
  static constexpr auto table = [] {
    std::array<u32, 256> entries{};
    for (u32 byte = 0; byte < entries.size(); ++byte) {
      u32 crc = byte;
      for (int bit = 0; bit < 8; ++bit) {
        crc = (crc >> 1) ^ (0x82F63B78 * (crc & 1));
      }
      entries.at(byte) = crc;
    }
    return entries;
  }();
  u32 crc = ~u32{0};
  for (const std::byte byte : bytes) {
    crc = (crc >> 8) ^ table.at((crc ^ std::to_integer<u32>(byte)) & 0xFF);
  }
  return std::rotr(~crc, 15) + 0xA282EAD8;
}

}  // namespace

Data encode_snappy(View data) {
  Data out(snappy::MaxCompressedLength(data.size()));
  std::size_t size = 0;
  snappy::RawCompress(reinterpret_cast<const char*>(data.data()), data.size(),
                      reinterpret_cast<char*>(out.data()), &size);
  out.resize(size);
  return out;
}

std::optional<u64> decode_snappy(View input, std::span<std::byte> output) {
  std::size_t size = 0;
  const auto* const text = reinterpret_cast<const char*>(input.data());
  const bool is_valid =
      snappy::GetUncompressedLength(text, input.size(), &size) && size <= output.size() &&
      snappy::RawUncompress(text, input.size(), reinterpret_cast<char*>(output.data()));
  return is_valid ? std::optional(size) : std::nullopt;
}

Data encode_snappy_framed(View data, const Settings& settings) {
  Data out;
  append(out, bytes_of(stream_identifier));
  in_parts(data, settings.flush_every != 0 ? settings.flush_every : snappy_chunk_bytes,
           [&](View part) {
             const Data block = encode_snappy(part);
             const bool is_stored = block.size() >= part.size();
             const View contents = is_stored ? part : block;
             append_word(out, static_cast<u32>((contents.size() + 4) << 8) | (is_stored ? 1 : 0));
             append_word(out, masked_crc32c(part));
             append(out, contents);
           });
  return out;
}

std::optional<u64> decode_snappy_framed(View input, std::span<std::byte> output) {
  if (!text_of(input).starts_with(stream_identifier)) {
    return std::nullopt;
  }
  u64 size = 0;
  while (!input.empty()) {
    const std::optional<u32> header = take_word(input);
    std::optional<View> chunk = header ? take(input, *header >> 8) : std::nullopt;
    const u32 type = header.value_or(0) & 0xFF;
    if (!chunk || (type == 0xFF && text_of(*chunk) != stream_identifier.substr(4))) {
      return std::nullopt;
    }
    if (type >= 0x80) {
      continue;
    }
    const std::optional<u32> checksum = take_word(*chunk);
    const std::span<std::byte> room =
        output.subspan(size, std::min(output.size() - size, snappy_chunk_bytes));
    std::optional<u64> given;
    if (type == 0) {
      given = decode_snappy(*chunk, room);
    } else if (type == 1 && chunk->size() <= room.size()) {
      given = std::ranges::copy(*chunk, room.begin()).out - room.begin();
    }
    if (!given || checksum != masked_crc32c(room.first(*given))) {
      return std::nullopt;
    }
    size += *given;
  }
  return size;
}

Data encode_hadoop(Format inner, View data, const Settings& settings) {
  Data out;
  const u64 chunk_bytes = settings.flush_every != 0 ? settings.flush_every : 256 << 10;
  in_parts(data, chunk_bytes * settings.chunks_per_block, [&](View block) {
    append_word(out, static_cast<u32>(block.size()), std::endian::big);
    in_parts(block, chunk_bytes, [&](View part) {
      const Data chunk = encode(inner, part);
      append_word(out, static_cast<u32>(chunk.size()), std::endian::big);
      append(out, chunk);
    });
  });
  out.resize(std::max<u64>(out.size(), 4));  // An empty file is one empty block.
  return out;
}

std::optional<u64> decode_hadoop(Format inner, View input, std::span<std::byte> output,
                                 const std::function<void(View)>& on_chunk) {
  u64 size = 0;
  while (!input.empty()) {
    const std::optional<u32> block_bytes = take_word(input, std::endian::big);
    if (!block_bytes) {
      return std::nullopt;
    }
    for (const u64 end = size + *block_bytes; size != end;) {
      const std::optional<u32> length = take_word(input, std::endian::big);
      const std::optional<View> chunk = length ? take(input, *length) : std::nullopt;
      const std::optional<u64> given =
          chunk ? decode(inner, *chunk, output.subspan(size)) : std::nullopt;
      if (!chunk || !given || size + *given > end) {
        return std::nullopt;
      }
      on_chunk(*chunk);
      size += *given;
    }
  }
  return size;
}

Data encode_lz4_sized(View data, const Settings& settings) {
  Data out;
  append_word(out, static_cast<u32>(data.size()));
  append(out, encode(Format::lz4_block, data, settings));
  return out;
}

std::optional<u64> decode_lz4_sized(View input, std::span<std::byte> output) {
  const std::optional<u32> stated = take_word(input);
  const std::optional<u64> size = decode(Format::lz4_block, input, output);
  return size == stated ? size : std::nullopt;
}

Data encode_blosc(View data, const Settings& settings) {
  const BloscSettings& blosc = settings.blosc;
  Data out(data.size() + BLOSC_MAX_OVERHEAD);
  const int size = blosc_compress_ctx(settings.level.value_or(5), blosc.shuffle,
                                      blosc.element_bytes, data.size(), data.data(), out.data(),
                                      out.size(), blosc.codec, blosc.block_bytes, blosc.threads);
  if (size <= 0) {
    throw std::runtime_error("c-blosc failed");
  }
  out.resize(size);
  return out;
}

std::optional<u64> decode_blosc(View input, std::span<std::byte> output) {
  std::size_t size = 0;
  if (blosc_cbuffer_validate(input.data(), input.size(), &size) != 0 || size > output.size() ||
      !std::cmp_equal(blosc_decompress_ctx(input.data(), output.data(), size, 1), size)) {
    return std::nullopt;
  }
  return size;
}

}  // namespace billow::stock
