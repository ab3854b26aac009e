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
OutputSizes most_output(Format format, u64 input_bytes, u32 capacity);

/// The first bytes of some input that are looked at to tell its format, where there are that many.
inline constexpr u64 telling_bytes = 1024;

/// Whether those bytes are valid data of a format, as far as they go.
using Trial = std::function<bool(Format)>;

/// The size of the skippable frame that starts `head`, if one does. zstd and LZ4 share these.
std::optional<u64> skippable_size(std::span<const std::byte> head);
Format format_after_skippable_frame(std::span<const std::byte> head);
/// Whether more input could still turn `head` into a magic number.
bool is_too_short_to_tell(std::span<const std::byte> head);
bool begins_as(Format format, std::span<const std::byte> head, const Trial& decodes);
bool is_bgzf(std::span<const std::byte> head);
/// The input's format, or `automatic` for plain input where the options allow that.
Format identify(std::span<const std::byte> head, const DecompressOptions& options,
                const Trial& decodes);

/// Throws an error that says what the input is instead of `expected`.
[[noreturn]] void reject_unknown(std::span<const std::byte> head, Format expected);

}  // namespace billow::codec
