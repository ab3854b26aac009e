/// A zstd file can be entered at any frame. Blocks cannot: they share a window and code tables.

#include "codec/formats/zstd/spec.hpp"
#include "seek/formats/format.hpp"

namespace billow::seek {
namespace {

namespace spec = codec::zstd;

/// The Zstandard Seekable Format, version 0.1.0: a skippable frame at the end lists all others.
namespace seek_table {
constexpr u32 skippable_magic = 0x184D2A5E;
constexpr u32 seekable_magic = 0x8F92EAB1;
constexpr u32 header_bytes = 8;
constexpr u32 footer_bytes = 9;
constexpr u32 checksum_flag = 0x80;
constexpr u32 reserved_bits = 0x7C;
}  // namespace seek_table

struct FrameHeader {
  u64 end = 0;
  std::optional<u64> content_size;
  bool has_checksum = false;
};

/// RFC 8878, 3.1.1.1.
std::optional<FrameHeader> read_header(File& file, u64 at) {
  constexpr std::array<u32, 4> id_bytes{0, 1, 2, 4};
  if (file.word(at) != spec::magic_number) {
    return std::nullopt;
  }
  const u32 bits = file.word(at + 4);
  const bool is_single_segment = (bits & spec::descriptor::single_segment) != 0;
  const u32 size_code = bits_of(bits, spec::descriptor::content_size);
  const u32 size_bytes = size_code != 0 || is_single_segment ? 1U << size_code : 0;
  at += (is_single_segment ? 5 : 6) + id_bytes.at(bits_of(bits, spec::descriptor::dictionary_id));
  const u64 size = file.number(at, size_bytes) + (size_bytes == 2 ? 256 : 0);
  return FrameHeader{at + size_bytes, size_bytes != 0 ? std::optional(size) : std::nullopt,
                     (bits & spec::descriptor::checksum) != 0};
}

/// RFC 8878, 3.1.1.2. A frame that states more than its blocks can hold is left to the decoder.
std::optional<Point> hop(File& file, const Point& from, u64 target) {
  const std::optional<FrameHeader> header =
      read_header(file, after_skippable_frames(file, from.input));
  if (!header || !header->content_size || *header->content_size > target - from.output) {
    return std::nullopt;
  }
  u64 at = header->end;
  u64 room = 0;
  for (u32 block = 0; (block & spec::block_header::last_block) == 0 && at <= file.size();) {
    block = static_cast<u32>(file.number(at, 3));
    const auto type = static_cast<spec::BlockType>(bits_of(block, spec::block_header::type));
    at += 3 + (type == spec::BlockType::rle ? 1 : bits_of(block, spec::block_header::size));
    room += spec::max_block_bytes;
  }
  at += header->has_checksum ? 4 : 0;
  if (at > file.size() || *header->content_size > room) {
    return std::nullopt;
  }
  return Point{from.output + *header->content_size, at};
}

/// The frame that holds the target is not walked, since it may be all of a large file.
bool survey(File& file, Points& points, u64 target) {
  Point point = points.last();
  while (const std::optional<Point> next = hop(file, point, target)) {
    points.add(point = *next);
  }
  const std::optional<FrameHeader> header =
      read_header(file, after_skippable_frames(file, point.input));
  return header && header->content_size > target - point.output;
}

std::optional<Point> point_at(const codec::Boundary& boundary) {
  return boundary.phase == codec::Phase::next_frame
             ? std::optional(Point{boundary.output, boundary.input})
             : std::nullopt;
}

std::optional<Index> read_seek_table(File& file, const std::string& /*path*/) {
  using namespace seek_table;
  if (file.size() < header_bytes + footer_bytes || file.word(file.size() - 4) != seekable_magic) {
    return std::nullopt;
  }
  const u64 footer = file.size() - footer_bytes;
  const u64 descriptor = file.number(footer + 4, 1);
  const u64 entry_bytes = (descriptor & checksum_flag) != 0 ? 12 : 8;
  const u64 entries_bytes = file.word(footer) * entry_bytes;
  const u64 table = footer - std::min(footer, entries_bytes + header_bytes);
  Index index{.name = "the seek table", .points = {Point{}}};
  if ((descriptor & reserved_bits) != 0 || file.word(table) != skippable_magic ||
      file.word(table + 4) != entries_bytes + footer_bytes) {
    index.refuse("its header or its footer is not valid");
  }
  for (u64 at = table + header_bytes; at < footer; at += entry_bytes) {
    const Point& last = index.points.back();
    index.points.push_back({last.output + file.word(at + 4), last.input + file.word(at)});
  }
  // In files that were joined, the table is only of the last.
  const u64 covered = index.points.back().input;
  if (covered < table && read_header(file, after_skippable_frames(file, table - covered))) {
    return std::nullopt;
  }
  if (covered != table && covered != 0) {
    index.refuse("its sizes do not add up to the file's");
  }
  check_sample(index, [&](const Point& point, const Point& next) {
    const u64 at = after_skippable_frames(file, point.input);
    const u64 size = next.output - point.output;
    const std::optional<FrameHeader> header = read_header(file, at);
    return at >= next.input ? size == 0 : header && header->content_size.value_or(size) == size;
  });
  index.output_bytes = index.points.back().output;
  return covered == table ? std::optional(std::move(index)) : std::nullopt;
}

}  // namespace

constexpr SeekFormat zstd_seeking{
    .format = Format::zstd,
    .segment_from = [](File&, const Point& at) { return segment_of_frames(Format::zstd, at); },
    .survey = survey,
    .point_at = point_at,
    .find_index = read_seek_table};

}  // namespace billow::seek
