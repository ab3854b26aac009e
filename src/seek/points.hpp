#pragma once

/// A seek point is a place where decoding can start, with all that it needs to know there.

#include <deque>

#include "seek/file.hpp"

namespace billow::seek {

/// How far back a match of deflate may reach.
inline constexpr u64 window_bytes = 32768;
inline constexpr u64 unbounded = ~u64{0};

struct Point {
  u64 output = 0;
  u64 input = 0;
  u32 bit = 0;               ///< Of that byte of the input.
  bool is_in_frame = false;  ///< It is at a block. Otherwise it is between frames or members.

  /// In a gzip member: the output just before the point, or else where the index has that.
  std::shared_ptr<const Data> window;
  u64 window_in_index = 0;
  /// In an LZ4 frame: its descriptor, and the end of its blocks.
  u32 descriptor = 0;
  u64 blocks_end = 0;
};

/// What an index file or a seek table states.
struct Index {
  std::string name;  ///< For errors.
  std::vector<Point> points;
  std::optional<u64> output_bytes;
  std::optional<File> windows;

  /// Fills in the point's window, if that is in the index.
  Point with_window(Point point) const;
  [[noreturn]] void refuse(std::string_view reason) const;
};

/// The known points of one file, in order. The first is the file's start.
class Points {
 public:
  /// Beyond `memory`, every other point is dropped, and later ones are kept further apart.
  explicit Points(u64 memory) : memory_(memory) {}

  /// It is ignored unless it is far enough after the last, or is the same and needs no window.
  void add(Point point);
  const std::vector<Point>& all() const { return points_; }
  const Point& last() const { return points_.back(); }
  /// The last at or before this offset of the output, and the first after it, if there is one.
  const Point& before(u64 output) const;
  const Point* after(u64 output) const;

 private:
  void thin_out();

  std::vector<Point> points_{Point{}};
  u64 memory_;
  u64 used_ = 0;
  u64 least_gap_ = 1;
};

/// The last bytes of the output, which become the windows of points as the output passes them.
class Recorder {
 public:
  explicit Recorder(Points& points) : points_(points) {}

  /// Takes a point, unless the output has passed it.
  void expect(Point point);
  /// The output goes on from this point.
  void restart(const Point& point);
  void pass(View output);

 private:
  void keep(View output);

  Points& points_;
  std::deque<Point> expected_;
  u64 position_ = 0;
  Data tail_;
};

}  // namespace billow::seek
