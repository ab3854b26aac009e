#pragma once

/// What a format tells the reader about seeking.
///
/// No decoder is ever put into the middle of a stream. A few made-up bytes go before the file's
/// own, so that what follows a seek point is a valid stream by itself, which any engine can decode:
///
///     file      | header | block | block | block | trailer | next frame ...
///                                ^ point
///     segment           | prefix | block | block |   gap   | another segment ...

#include "codec/stream/observer.hpp"
#include "seek/points.hpp"

namespace billow::seek {

struct Segment {
  Format format = Format::automatic;
  Data prefix;
  u64 begin = 0;  ///< Of the file's bytes that follow the prefix.
  u64 end = unbounded;
  std::shared_ptr<const Data> window;  ///< If there is one, it is the dictionary.
  /// If the segment is the rest of one frame: the bytes from the end of its data to the next frame.
  std::optional<u64> gap;
};

struct SeekFormat {
  Format format;
  /// For any point but the file's start.
  Segment (*segment_from)(File& file, const Point& point);
  /// Adds what the headers tell after the last point, until it has passed `target`. Returns false
  /// if it cannot get that far, as at the file's end or at damage, which is left to the decoder.
  bool (*survey)(File& file, Points& points, u64 target);
  /// The point at a boundary that a decoder has passed, if one can be there. It may be null.
  std::optional<Point> (*point_at)(const codec::Boundary& boundary) = nullptr;
  /// The index at `path`. If that is empty, the one in or beside the file, if any. It may be null.
  std::optional<Index> (*find_index)(File& file, const std::string& path) = nullptr;
};

extern const SeekFormat gzip_seeking;
extern const SeekFormat zstd_seeking;
extern const SeekFormat lz4_seeking;

/// Null for a format that can only be read from its start.
const SeekFormat* seek_format(Format format);
/// The same by the file's first magic number.
const SeekFormat* seek_format(File& file);

/// Calls `fits` for each point of an index and the next, or in a long one for an even sample.
void check_sample(const Index& index, const std::function<bool(const Point&, const Point&)>& fits);

/// zstd and LZ4 share skippable frames. This is where any that are at `offset` end.
u64 after_skippable_frames(File& file, u64 offset);
/// A segment that starts between frames of those two, where the file may also end.
Segment segment_of_frames(Format format, const Point& point);

}  // namespace billow::seek
