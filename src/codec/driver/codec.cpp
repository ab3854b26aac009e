#include "codec/driver/codec.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "codec/driver/formats.hpp"
#include "codec/formats/zstd/frames.hpp"
#include "codec/formats/zstd/kernels.hpp"
#include "codec/lz/kernels.hpp"

namespace billow::codec {
namespace {

constexpr u32 dictionary_begin = table_slots * table_slot_bytes;
constexpr u64 max_dictionary_bytes = u64{120} << 20;

/// zlib names a dictionary by this (RFC 1950, 2.2).
u32 adler32(std::span<const std::byte> bytes) {
  u32 low = 1;
  u32 high = 0;
  for (const std::byte byte : bytes) {
    low = (low + std::to_integer<u32>(byte)) % 65521;
    high = (high + low) % 65521;
  }
  return high << 16 | low;
}

bool is_trained(std::span<const std::byte> dictionary) {
  constexpr std::array magic{std::byte{0x37}, std::byte{0xA4}, std::byte{0x30}, std::byte{0xEC}};
  return dictionary.size() >= 8 && std::ranges::equal(dictionary.first(4), magic);
}

}  // namespace

Codec::Codec(Device on, Format format, std::span<const std::byte> dictionary, bool verify)
    : device(std::move(on)),
      setup{.format = format,
            .verify = verify ? 1U : 0U,
            .last = 1,
            .dictionary = zstd::no_dictionary} {
  if (format == Format::lz4 && !dictionary.empty()) {
    throw Error(ErrorCode::invalid_argument, "Billow takes no dictionary for LZ4 frames",
                "leave it out, or use `lz4 -d -D`");
  }
  if (dictionary.size() > max_dictionary_bytes) {
    throw Error(ErrorCode::limit_exceeded,
                fmt::format("a dictionary of {} bytes is larger than the limit of {}",
                            dictionary.size(), max_dictionary_bytes),
                "check that it is the right file");
  }
  if (format == Format::gzip) {
    dictionary = {};
  }
  const auto end = static_cast<u32>(dictionary_begin + dictionary.size());
  const Buffer<std::byte> bytes = device.allocate<std::byte>(end);
  device.write(bytes.slice(dictionary_begin, dictionary.size()), dictionary);
  context = bytes.as<u32>();
  setup.dictionary.begin = dictionary_begin;
  setup.dictionary.end = end;
  if (format == Format::zlib && !dictionary.empty()) {
    setup.dictionary.has_id = 1;
    setup.dictionary.id = adler32(dictionary);
  }
  if (format == Format::zstd && is_trained(dictionary)) {
    device.run(zstd::read_dictionary, groups(1), context, dictionary_begin, end,
               std::span(&setup.dictionary, 1));
    if (setup.dictionary.end == 0) {
      throw DataError(ChunkStatus::corrupt, "the zstd dictionary is corrupt",
                      "use the file that the data was compressed with");
    }
  }
}

BoundBytes::BoundBytes(const Buffer<std::byte>& range)
    : words(range.whole()
                .slice(range.offset() - (range.offset() % alignment),
                       (range.offset() % alignment) + range.size())
                .as<u32>()),
      begin(static_cast<u32>(range.offset() % alignment)) {}

void record_copy(Commands& commands, const Buffer<std::byte>& to, const Buffer<std::byte>& from) {
  // Every device can bind this much, with room for alignment.
  constexpr u64 piece_bytes = u64{64} << 20;
  for (u64 at = 0; at < from.size(); at += piece_bytes) {
    const u64 bytes = std::min(piece_bytes, from.size() - at);
    const BoundBytes source(from.slice(at, bytes));
    const BoundBytes target(to.slice(at, bytes));
    commands.run(copy_bytes, threads((bytes / 4) + 2), source.words, source.begin, target.words,
                 target.begin, static_cast<u32>(bytes));
  }
}

}  // namespace billow::codec
