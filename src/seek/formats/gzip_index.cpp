/// The index files of gzip. All numbers in both are little-endian.
///
/// GZIDX, as zran.h of indexed_gzip describes it, has a header, an entry for each point, and then
/// the windows of the entries that have one. Every point is at a block. A `.gzi`, as bgzip's manual
/// describes it, has a count and then the two offsets of each member but the first.

#include <fmt/format.h>

#include "codec/formats/deflate/spec.hpp"
#include "seek/formats/gzip.hpp"

namespace billow::seek {
namespace {

/// The offsets and sizes of the fields.
namespace gzidx {
constexpr u64 magic = 0x5844495A47;  ///< "GZIDX".
constexpr u32 magic_bytes = 5;
constexpr u64 version = 5;
constexpr u64 compressed_size = 7;
constexpr u64 uncompressed_size = 15;
constexpr u64 window_size = 27;
constexpr u64 point_count = 31;
constexpr u64 header_bytes = 35;
/// Version 0 lacks the last byte, which says whether the point has a window.
constexpr u64 entry_bytes = 18;
}  // namespace gzidx

constexpr u64 gzi_entry_bytes = 16;

/// Sizes of zero are unknown: the index is of only the start of the file.
void read_gzidx(File& file, File& stored, Index& index) {
  const u64 version = stored.number(gzidx::version, 1);
  const u64 compressed = stored.number(gzidx::compressed_size, 8);
  const u64 uncompressed = stored.number(gzidx::uncompressed_size, 8);
  const u64 window = stored.word(gzidx::window_size);
  const u64 entry_bytes = gzidx::entry_bytes - (version == 0 ? 1 : 0);
  const u64 entries_end = gzidx::header_bytes + (stored.word(gzidx::point_count) * entry_bytes);
  if (version > 1) {
    index.refuse(fmt::format("it is of version {} of GZIDX, and Billow reads 0 and 1", version));
  }
  if (entries_end > stored.size() || window < window_bytes) {
    index.refuse("it is truncated or corrupt");
  }
  if (compressed != 0 && compressed != file.size()) {
    index.refuse(fmt::format("it is for {} bytes, and the file has {}", compressed, file.size()));
  }
  u64 windows_end = entries_end;
  for (u64 at = gzidx::header_bytes; at < entries_end; at += entry_bytes) {
    // The point lies this many bits before the start of the byte that is named.
    const u64 byte = stored.number(at, 8);
    const u64 bits = stored.number(at + 16, 1);
    const bool has_window =
        version == 0 ? at > gzidx::header_bytes : stored.number(at + 17, 1) != 0;
    windows_end += has_window ? window : 0;
    const Point point{.output = stored.number(at + 8, 8),
                      .input = byte - (bits != 0 ? 1 : 0),
                      .bit = static_cast<u32>((8 - bits) % 8),
                      .is_in_frame = true,
                      .window_in_index = has_window ? windows_end - window_bytes : 0};
    if (bits > 7 || point.input > file.size() || point.output < index.points.back().output ||
        point.input < index.points.back().input) {
      index.refuse("its points are out of order, or outside the file");
    }
    // The last point usually marks the file's end.
    if (point.input + codec::deflate::gzip::trailer_bytes < file.size() &&
        (uncompressed == 0 || point.output < uncompressed)) {
      index.points.push_back(point);
    }
  }
  if (windows_end > stored.size()) {
    index.refuse("it is truncated");
  }
  index.output_bytes = uncompressed != 0 ? std::optional(uncompressed) : std::nullopt;
}

void read_gzi(File& file, File& stored, Index& index) {
  if (stored.size() % gzi_entry_bytes != 8 ||
      stored.number(0, 8) != stored.size() / gzi_entry_bytes) {
    index.refuse("it is neither GZIDX nor a whole .gzi");
  }
  if (!is_bgzf(file)) {
    index.refuse("a .gzi is for BGZF, and the file is plain gzip");
  }
  for (u64 at = 8; at < stored.size(); at += gzi_entry_bytes) {
    const Point point{stored.number(at + 8, 8), stored.number(at, 8)};
    if (point.input > file.size() || point.input < index.points.back().input ||
        point.output < index.points.back().output) {
      index.refuse("its points are out of order, or outside the file");
    }
    if (point.input < file.size()) {
      index.points.push_back(point);
    }
  }
  check_sample(index, [&](const Point& point, const Point& next) {
    std::optional<Point> reached = point;
    while (reached && reached->input < next.input) {  // Empty members may not be listed.
      reached = after_bgzf_member(file, *reached);
    }
    return reached && reached->input == next.input && reached->output == next.output;
  });
  if (const Point& last = index.points.back(); !after_bgzf_member(file, last)) {
    index.refuse(fmt::format("no whole member starts at byte {}", last.input));
  }
}

}  // namespace

Index read_gzip_index(File& file, const std::string& path) {
  Index index{.name = "the index " + path, .points = {Point{}}};
  File& stored = index.windows.emplace(SeekableFile::open(path));
  (stored.number(0, gzidx::magic_bytes) == gzidx::magic ? read_gzidx : read_gzi)(file, stored,
                                                                                 index);
  return index;
}

void write_gzi(File& file, const SeekableReader::Sink& sink) {
  Data entries;
  for (Point point; point.input < file.size();) {
    const std::optional<Point> next = after_bgzf_member(file, point);
    if (!next) {
      throw DataError(
          ChunkStatus::corrupt,
          fmt::format("a .gzi is for BGZF, and no whole member of that is at byte {}", point.input),
          "name an index that ends in .gzidx, or get an intact copy of the file");
    }
    if (point.output > 0 && next->output > point.output) {
      append_little_endian(entries, point.input, 8);
      append_little_endian(entries, point.output, 8);
    }
    point = *next;
  }
  Data count;
  append_little_endian(count, entries.size() / gzi_entry_bytes, 8);
  sink(count);
  sink(entries);
}

void write_gzidx(File& file, const Points& points, u64 output_bytes, u64 spacing,
                 const SeekableReader::Sink& sink) {
  std::vector<Point> listed;
  for (Point point : points.all()) {
    const std::optional<u64> block =
        point.is_in_frame ? point.input : after_gzip_header(file, point.input);
    if (block && (point.output < output_bytes || listed.empty())) {
      point.input = *block;
      listed.push_back(std::move(point));
    }
  }
  listed.push_back({output_bytes, file.size()});

  Data table;
  append_little_endian(table, gzidx::magic, gzidx::magic_bytes);
  append_little_endian(table, 1, 2);  // The version, and a byte that is reserved.
  append_little_endian(table, file.size(), 8);
  append_little_endian(table, output_bytes, 8);
  append_little_endian(table, spacing, 4);
  append_little_endian(table, window_bytes, 4);
  append_little_endian(table, listed.size(), 4);
  for (const Point& point : listed) {
    append_little_endian(table, point.input + (point.bit != 0 ? 1 : 0), 8);
    append_little_endian(table, point.output, 8);
    append_little_endian(table, (8 - point.bit) % 8, 1);
    append_little_endian(table, point.window ? 1 : 0, 1);
  }
  sink(table);
  for (const Point& point : listed) {
    if (point.window) {
      sink(*point.window);
    }
  }
}

}  // namespace billow::seek
