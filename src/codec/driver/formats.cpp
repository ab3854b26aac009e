#include "codec/driver/formats.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cstring>

#include "codec/lz/framing.hpp"

std::string_view billow::name_of(Format format) {
  constexpr std::array names{"auto", "gzip", "zlib", "deflate", "zstd", "lz4", "lz4-block"};
  return names.at(static_cast<u32>(format));
}

namespace billow::codec {
namespace {

using namespace std::string_view_literals;

u32 word_at(std::span<const std::byte> bytes, std::size_t at) {
  u32 word = 0;
  if (at + sizeof word <= bytes.size()) {
    std::memcpy(&word, &bytes[at], sizeof word);
  }
  return word;
}

std::string_view text_of(std::span<const std::byte> bytes) {
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

/// Whether it is UTF-8 with no control characters but white space. Its end may be cut.
bool is_text(std::span<const std::byte> head) {
  int to_follow = 0;
  return std::ranges::all_of(text_of(head), [&](unsigned char c) {
    const int ones = std::countl_one(c);
    const bool fits = to_follow > 0
                          ? ones == 1
                          : ones != 1 && ones <= 4 && (c >= ' ' || (c >= '\t' && c <= '\r'));
    to_follow = ones > 1 ? ones - 1 : to_follow - ones;
    return fits;
  });
}

struct Foreign {
  std::string_view magic;
  std::string_view what;
  std::string_view fix;
};

constexpr std::array foreign_formats{
    Foreign{"\xFD"
            "7zXZ"sv,
            "xz data", "use `xz -d`"},
    Foreign{"BZh"sv, "bzip2 data", "use `bzip2 -d`"},
    Foreign{"PK\x03\x04"sv, "a zip archive", "use `unzip`"},
    Foreign{"PK\x05\x06"sv, "a zip archive", "use `unzip`"},
    Foreign{"7z\xBC\xAF"sv, "a 7z archive", "use `7z x`"},
    Foreign{"\x1F\x9D"sv, "the output of `compress`", "use `uncompress`"},
};

}  // namespace

Tally most_output(Format format, u64 input_bytes, u32 capacity) {
  const auto least = [](u64 a, u64 b) { return static_cast<u32>(std::min(a, b)); };
  const auto frames = [&](u64 smallest) { return static_cast<u32>((input_bytes / smallest) + 1); };
  if (is_deflate(format)) {
    // A literal takes a bit, and a match of 3 to 258 bytes two.
    const u32 bytes = least(capacity, 1032 * input_bytes);
    return {bytes, least(bytes, 8 * input_bytes), least(bytes / 3, 4 * input_bytes),
            format == Format::gzip ? frames(20) : 1};
  }
  if (is_lz4(format)) {
    const u32 bytes = least(capacity, 255 * input_bytes);
    return {bytes, 0, least(bytes, (input_bytes / 3) + 1), format == Format::lz4 ? frames(7) : 1};
  }
  // A block of four bytes can hold 128 KiB.
  const u32 bytes = least(capacity, 32768 * input_bytes);
  return {bytes, bytes, bytes / 3, frames(9)};
}

std::optional<u64> skippable_size(std::span<const std::byte> head) {
  if ((word_at(head, 0) & skippable_mask) != skippable_magic) {
    return std::nullopt;
  }
  return u64{8} + word_at(head, 4);
}

std::optional<Format> detect(std::span<const std::byte> head) {
  const u32 magic = word_at(head, 0);
  if (magic == zstd_magic) {
    return Format::zstd;
  }
  if (magic == lz4_magic || magic == lz4_legacy_magic) {
    return Format::lz4;
  }
  if (text_of(head).starts_with("\x1F\x8B")) {
    return Format::gzip;
  }
  if (head.size() >= 2 && !is_text(head)) {
    const u32 header = std::to_integer<u32>(head[0]) << 8 | std::to_integer<u32>(head[1]);
    if ((header & 0x8F00) == 0x0800 && header % 31 == 0) {
      return Format::zlib;
    }
  }
  return std::nullopt;
}

bool is_foreign(std::span<const std::byte> head) {
  return !is_text(head) && std::ranges::any_of(foreign_formats, [&](const Foreign& foreign) {
    return text_of(head).starts_with(foreign.magic);
  });
}

void reject_unknown(std::span<const std::byte> head, Format expected) {
  const auto fail = [&](std::string_view what, std::string_view fix) {
    return Error(
        ErrorCode::invalid_data,
        fmt::format("the input is {}, not {} data", what,
                    expected == Format::automatic ? "gzip, zlib, zstd or LZ4" : name_of(expected)),
        std::string(fix));
  };
  if (head.empty()) {
    throw fail("empty", "check that the file was written or downloaded whole");
  }
  if (const std::optional<Format> found = detect(head)) {
    throw fail(fmt::format("{} data", name_of(*found)), "let the format be detected");
  }
  for (const Foreign& foreign : foreign_formats) {
    if (text_of(head).starts_with(foreign.magic)) {
      throw fail(foreign.what, foreign.fix);
    }
  }
  if (is_text(head)) {
    throw fail("plain text", "read it as it is");
  }
  throw fail("of an unknown kind",
             "name the format if it is raw deflate or an LZ4 block, which have no header");
}

}  // namespace billow::codec
