#include "seek/points.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace billow::seek {
namespace {

u64 memory_of(const Point& point) {
  return sizeof point + (point.window ? point.window->size() : 0);
}

}  // namespace

Point Index::with_window(Point point) const {
  if (point.window_in_index != 0 && windows) {
    Data window(window_bytes);
    if (windows->read(point.window_in_index, window) < window_bytes) {
      refuse("it is truncated");
    }
    point.window = std::make_shared<const Data>(std::move(window));
  }
  return point;
}

void Index::refuse(std::string_view reason) const {
  throw DataError(ChunkStatus::corrupt, fmt::format("{} does not fit the file: {}", name, reason),
                  windows ? "make the index again, or check that the file is intact"
                          : "get an intact copy of the file, or read it from its start");
}

void Points::add(Point point) {
  if (point.output > last().output && point.output - last().output >= least_gap_) {
    used_ += memory_of(point);
    points_.push_back(std::move(point));
  } else if (point.output == last().output && last().is_in_frame && !point.is_in_frame) {
    points_.back() = std::move(point);
  }
  if (used_ > memory_ && points_.size() > 2) {
    thin_out();
  }
}

/// The last point stays, since a walk of the headers goes on from there.
void Points::thin_out() {
  std::vector<Point> kept;
  used_ = 0;
  for (std::size_t at = 0; at < points_.size(); ++at) {
    if (at % 2 == 0 || at + 1 == points_.size()) {
      used_ += memory_of(kept.emplace_back(std::move(points_[at])));
    }
  }
  points_ = std::move(kept);
  least_gap_ = std::max(least_gap_, last().output / points_.size() / 2);
}

const Point& Points::before(u64 output) const {
  return *std::prev(std::ranges::upper_bound(points_, output, {}, &Point::output));
}

const Point* Points::after(u64 output) const {
  const auto found = std::ranges::upper_bound(points_, output, {}, &Point::output);
  return found != points_.end() ? &*found : nullptr;
}

void Recorder::expect(Point point) {
  if (point.output >= position_) {
    expected_.push_back(std::move(point));
  }
}

void Recorder::restart(const Point& point) {
  expected_.clear();
  position_ = point.output;
  tail_ = point.window ? *point.window : Data();
}

void Recorder::pass(View output) {
  for (; !expected_.empty() && expected_.front().output <= position_ + output.size();
       expected_.pop_front()) {
    Point& point = expected_.front();
    const u64 before = point.output - position_;
    keep(output.first(before));
    output = output.subspan(before);
    point.window = point.is_in_frame ? std::make_shared<const Data>(tail_) : nullptr;
    points_.add(std::move(point));
  }
  keep(output);
}

void Recorder::keep(View output) {
  position_ += output.size();
  output = output.last(std::min(output.size(), window_bytes));
  const u64 old = std::min(tail_.size(), window_bytes - output.size());
  tail_.erase(tail_.begin(), tail_.end() - static_cast<std::ptrdiff_t>(old));
  tail_.insert(tail_.end(), output.data(), output.data() + output.size());
}

}  // namespace billow::seek
