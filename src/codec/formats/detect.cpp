#include "codec/formats/detect.hpp"

#include <fmt/format.h>

#include <array>
#include <filesystem>

#include "codec/formats/head.hpp"
#include "codec/formats/lz4/rows.hpp"
#include "codec/formats/skippable_frames.hpp"
#include "codec/formats/zstd/rows.hpp"

namespace billow::codec {
namespace {

using namespace std::string_view_literals;

/// No magic number is longer.
constexpr u64 longest_magic = 10;

/// A compressed format that Billow does not read.
struct Foreign {
  std::string_view magic;
  std::string_view what;
  std::string_view fix;
};

constexpr std::array foreign_formats{
    Foreign{"\xFD"
            "7zXZ"sv,
            "xz data", "use `xz -d`"},
    Foreign{"\x5D\0\0\x80\0\xFF"sv, "LZMA data", "use `xz -d`"},
    Foreign{"BZh"sv, "bzip2 data", "use `bzip2 -d`"},
    Foreign{"BZ3v1"sv, "bzip3 data", "use `bzip3 -d`"},
    Foreign{"PK\x03\x04"sv, "a zip archive", "use `unzip`"},
    Foreign{"PK\x05\x06"sv, "a zip archive", "use `unzip`"},
    Foreign{"7z\xBC\xAF"sv, "a 7z archive", "use `7z x`"},
    Foreign{"Rar!\x1A\x07"sv, "a RAR archive", "use `unrar x`"},
    Foreign{"\x1F\x9D"sv, "the output of `compress`", "use `uncompress`"},
    Foreign{"LZIP\x01"sv, "lzip data", "use `lzip -d`"},
    Foreign{"\x89LZO"sv, "lzop data", "use `lzop -d`"},
    Foreign{"LZ4Block"sv, "a block stream of lz4-java", "use that library"},
    Foreign{"\x82SNAPPY\0"sv, "a stream of snappy-java", "use that library, or `snzip -d`"},
    Foreign{"\x9E\xA8"
            "b2frame"sv,
            "a Blosc 2 frame", "use Blosc 2's own library"},
};

constexpr std::array foreign_suffixes{".xz"sv,  ".lzma"sv, ".bz2"sv, ".br"sv, ".lz"sv,
                                      ".lzo"sv, ".z"sv,    ".zip"sv, ".7z"sv};

const Foreign* foreign_format_of(Head head) {
  const auto* const found = std::ranges::find_if(foreign_formats, [&](const Foreign& foreign) {
    return text_of(head).starts_with(foreign.magic);
  });
  return found != foreign_formats.end() ? found : nullptr;
}

/// In lower case.
std::string suffix_of(std::string_view name) {
  std::string suffix = std::filesystem::path(name).extension();
  std::ranges::transform(suffix, suffix.begin(), [](unsigned char c) { return std::tolower(c); });
  return suffix;
}

const FormatRow* find_row(const std::function<bool(const FormatRow&)>& is_wanted) {
  const auto rows = format_table();
  const auto found =
      std::ranges::find_if(rows, [&](const FormatRow* row) { return is_wanted(*row); });
  return found != rows.end() ? *found : nullptr;
}

const FormatRow* find_row(Head head, Evidence evidence) {
  return find_row([&](const FormatRow& row) { return row.detect(head) == evidence; });
}

}  // namespace

bool is_too_short_to_tell(Head head) {
  return head.size() < longest_magic && !(is_text(head) && text_of(head).ends_with('\n'));
}

bool begins_as(const FormatRow& row, Head head, const Trial& decodes) {
  const Evidence evidence = row.detect(head);
  return evidence == Evidence::magic_number || (evidence == Evidence::needs_trial && decodes(row));
}

const FormatRow* identify(Head head, const DecompressOptions& options, const Trial& decodes) {
  const std::string suffix = suffix_of(options.name);
  const auto has_suffix = [&](const FormatRow& row) {
    return std::ranges::count(row.info.suffixes, suffix) != 0;
  };
  if (const FormatRow* found = find_row(head, Evidence::magic_number)) {
    return found;
  }
  if (const FormatRow* found = find_row([&](const FormatRow& row) {
        const Evidence evidence = row.detect(head);
        const bool is_named = evidence == Evidence::needs_suffix && has_suffix(row);
        return (is_named || evidence == Evidence::needs_trial) && !head.empty() && decodes(row);
      })) {
    return found;
  }
  const bool is_compressed =
      !is_text(head) && (foreign_format_of(head) != nullptr || find_row(has_suffix) != nullptr ||
                         std::ranges::count(foreign_suffixes, suffix) != 0);
  if (options.allow_plain && !is_compressed) {
    return nullptr;
  }
  // If it has a format's header and yet does not decode, that format's error says the most.
  if (const FormatRow* damaged = find_row(head, Evidence::needs_trial);
      damaged != nullptr && !is_text(head)) {
    return damaged;
  }
  reject_unknown(head, Format::automatic);
}

std::optional<u64> skippable_size(Head head) {
  if ((word_at(head, 0) & skippable_mask) != skippable_magic) {
    return std::nullopt;
  }
  return u64{8} + word_at(head, 4);
}

const FormatRow& identify_after_skippable_frames(Head head) {
  return lz4::frame_row.detect(head) == Evidence::magic_number ? lz4::frame_row : zstd::row;
}

void reject_unknown(Head head, Format expected) {
  const auto fail = [&](std::string_view what, std::string_view fix) {
    const std::string wanted = expected == Format::automatic
                                   ? "data that Billow can decompress"
                                   : fmt::format("{} data", name_of(expected));
    return DataError(head.empty() ? ChunkStatus::truncated : ChunkStatus::corrupt,
                     fmt::format("the input is {}, not {}", what, wanted), std::string(fix));
  };
  if (head.empty()) {
    throw fail("empty", "check that the file was written or downloaded whole");
  }
  if (const FormatRow* found = find_row(head, Evidence::magic_number)) {
    throw fail(fmt::format("{} data", found->info.name), "let the format be detected");
  }
  if (const Foreign* foreign = foreign_format_of(head)) {
    throw fail(foreign->what, foreign->fix);
  }
  if (is_text(head)) {
    throw fail("plain text", "read it as it is");
  }
  throw fail("of an unknown kind",
             "name the format if it is one with no magic number, such as raw deflate");
}

}  // namespace billow::codec
