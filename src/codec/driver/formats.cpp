#include "codec/driver/formats.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cstring>
#include <filesystem>

#include "codec/formats/skippable_frames.hpp"

std::span<const billow::FormatInfo> billow::formats() {
  using namespace std::string_view_literals;
  static constexpr std::array gzip{".gz"sv, ".gzip"sv, ".bgz"sv, ".tgz"sv};
  static constexpr std::array zlib{".zz"sv, ".zlib"sv};
  static constexpr std::array deflate{".deflate"sv};
  static constexpr std::array zstd{".zst"sv, ".zstd"sv, ".tzst"sv};
  static constexpr std::array lz4{".lz4"sv, ".tlz4"sv};
  static constexpr std::array all{FormatInfo{Format::gzip, "gzip", gzip},
                                  FormatInfo{Format::zlib, "zlib", zlib},
                                  FormatInfo{Format::deflate, "deflate", deflate},
                                  FormatInfo{Format::zstd, "zstd", zstd},
                                  FormatInfo{Format::lz4, "lz4", lz4},
                                  FormatInfo{Format::lz4_block, "lz4-block"}};
  return all;
}

std::string_view billow::name_of(Format format) {
  return format == Format::automatic ? "auto" : formats()[static_cast<u32>(format) - 1].name;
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

/// Whether it is text, in UTF-8 or in any encoding of one byte a character. Compressed data soon
/// has a control character that text never holds.
bool is_text(std::span<const std::byte> head) {
  return std::ranges::all_of(text_of(head), [](unsigned char c) {
    return c >= ' ' || (c >= '\a' && c <= '\r') || c == '\x1B';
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
    Foreign{"LZIP\x01"sv, "lzip data", "use `lzip -d`"},
    Foreign{"\x89LZO"sv, "lzop data", "use `lzop -d`"},
    Foreign{"Rar!\x1A\x07"sv, "a RAR archive", "use `unrar x`"},
    Foreign{"mozLz40\0"sv, "Mozilla's LZ4 data", "use `lz4jsoncat`"},
    Foreign{"\xFF\x06\0\0sNaPpY"sv, "framed Snappy data", "use `snzip -d`"},
};

bool has_compressed_suffix(std::string_view name) {
  constexpr std::array others{".xz"sv,  ".bz2"sv, ".br"sv,     ".lzma"sv, ".lz"sv,
                              ".lzo"sv, ".z"sv,   ".snappy"sv, ".sz"sv,   ".zip"sv};
  std::string suffix = std::filesystem::path(name).extension();
  std::ranges::transform(suffix, suffix.begin(), [](unsigned char c) { return std::tolower(c); });
  return std::ranges::count(others, suffix) != 0 ||
         std::ranges::any_of(formats(), [&](const FormatInfo& format) {
           return std::ranges::count(format.suffixes, suffix) != 0;
         });
}

}  // namespace

OutputSizes most_output(Format format, u64 input_bytes, u32 capacity) {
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

bool begins_as(Format format, std::span<const std::byte> head, const Trial& decodes) {
  const u32 magic = word_at(head, 0);
  if (format == Format::zlib) {
    const u32 header = (magic & 0xFF) << 8 | (magic >> 8 & 0xFF);
    const bool is_usual = (header & 0xFF20) == 0x7800 && !is_text(head);
    return (header & 0x8F00) == 0x0800 && header % 31 == 0 && (is_usual || decodes(format));
  }
  return (format == Format::zstd && magic == zstd_magic) ||
         (format == Format::lz4 && (magic == lz4_magic || magic == lz4_legacy_magic)) ||
         (format == Format::gzip && text_of(head).starts_with("\x1F\x8B"));
}

Format format_after_skippable_frame(std::span<const std::byte> head) {
  return begins_as(Format::lz4, head, {}) ? Format::lz4 : Format::zstd;
}

bool is_too_short_to_tell(std::span<const std::byte> head) {
  return head.size() < 10 && !(is_text(head) && text_of(head).ends_with('\n'));
}

bool is_bgzf(std::span<const std::byte> head) {
  return word_at(head, 0) == 0x04088B1F && word_at(head, 12) == 0x00024342;
}

Format identify(std::span<const std::byte> head, const DecompressOptions& options,
                const Trial& decodes) {
  for (const FormatInfo& info : formats()) {
    if (begins_as(info.format, head, decodes)) {
      return info.format;
    }
  }
  const bool is_foreign = std::ranges::any_of(foreign_formats, [&](const Foreign& foreign) {
    return text_of(head).starts_with(foreign.magic);
  });
  if (options.allow_plain &&
      (is_text(head) || !(is_foreign || has_compressed_suffix(options.name)))) {
    return Format::automatic;
  }
  if ((!is_text(head) || text_of(head).starts_with("x\x9C")) &&
      begins_as(Format::zlib, head, [](Format) { return true; })) {
    return Format::zlib;  // Its own error says more.
  }
  reject_unknown(head, Format::automatic);
}

void reject_unknown(std::span<const std::byte> head, Format expected) {
  const auto fail = [&](std::string_view what, std::string_view fix) {
    return DataError(
        head.empty() ? ChunkStatus::truncated : ChunkStatus::corrupt,
        fmt::format("the input is {}, not {} data", what,
                    expected == Format::automatic ? "gzip, zlib, zstd or LZ4" : name_of(expected)),
        std::string(fix));
  };
  if (head.empty()) {
    throw fail("empty", "check that the file was written or downloaded whole");
  }
  for (const FormatInfo& info : formats()) {
    if (begins_as(info.format, head, [](Format) { return false; })) {
      throw fail(fmt::format("{} data", info.name), "let the format be detected");
    }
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
