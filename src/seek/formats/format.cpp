#include "seek/formats/format.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "codec/format.hpp"
#include "codec/formats/skippable_frames.hpp"

namespace billow::seek {
namespace {

constexpr std::array seek_formats{&gzip_seeking, &zstd_seeking, &lz4_seeking};

}  // namespace

const SeekFormat* seek_format(Format format) {
  const auto* const found = std::ranges::find(seek_formats, format, &SeekFormat::format);
  return found != seek_formats.end() ? *found : nullptr;
}

const SeekFormat* seek_format(File& file) {
  Data magic;
  append_little_endian(magic, file.word(after_skippable_frames(file, 0)), 4);
  const auto* const found = std::ranges::find_if(seek_formats, [&](const SeekFormat* seeking) {
    return codec::row_of(seeking->format).detect(magic) == codec::Evidence::magic_number;
  });
  return found != seek_formats.end() ? *found : nullptr;
}

void check_sample(const Index& index, const std::function<bool(const Point&, const Point&)>& fits) {
  constexpr std::size_t most_checks = 512;
  const std::vector<Point>& points = index.points;
  for (std::size_t at = 0; at + 1 < points.size(); at += (points.size() / most_checks) + 1) {
    if (!fits(points[at], points[at + 1])) {
      index.refuse(fmt::format("it differs from the headers at byte {}", points[at].input));
    }
  }
}

u64 after_skippable_frames(File& file, u64 offset) {
  while ((file.word(offset) & codec::skippable_mask) == codec::skippable_magic) {
    offset += u64{8} + file.word(offset + 4);
  }
  return offset;
}

Segment segment_of_frames(Format format, const Point& point) {
  Segment segment{.format = format, .begin = point.input};
  append_little_endian(segment.prefix, codec::skippable_magic, 8);
  return segment;
}

}  // namespace billow::seek
