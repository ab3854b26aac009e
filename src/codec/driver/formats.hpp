#pragma once

/// What the host knows about each format.

#include <optional>
#include <span>
#include <string_view>

#include "codec/lz/records.hpp"

namespace billow::codec {

inline bool is_deflate(Format format) {
  return format == Format::gzip || format == Format::zlib || format == Format::deflate;
}

inline bool is_lz4(Format format) {
  return format == Format::lz4 || format == Format::lz4_block;
}

/// The most that valid input of this size can produce within `capacity` bytes of output.
Tally most_output(Format format, u64 input_bytes, u32 capacity);

/// The bytes that `detect` and `reject_unknown` look at, where there are that many.
inline constexpr u64 telling_bytes = 64;

/// The size of the skippable frame that starts `head`, if one does. zstd and LZ4 share these.
std::optional<u64> skippable_size(std::span<const std::byte> head);
std::optional<Format> detect(std::span<const std::byte> head);
/// Whether it is compressed in a format that Billow does not decode.
bool is_foreign(std::span<const std::byte> head);

/// Throws an error that says what the input is instead of `expected`.
[[noreturn]] void reject_unknown(std::span<const std::byte> head, Format expected);

}  // namespace billow::codec
