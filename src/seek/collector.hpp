#pragma once

#include <atomic>
#include <mutex>

#include "seek/formats/format.hpp"

namespace billow::seek {

/// Picks seek points from the boundaries that one segment's decoder passes. The decoder may be on
/// another thread than `take`.
class Collector final : public codec::Observer {
 public:
  /// `format` is the file's, unless the decoder is to tell it. `origin` has the offsets in the file
  /// of the stream's start, and may wrap. Points are wanted from the output's byte `first` on.
  Collector(std::optional<Format> format, Point origin, u64 first, u64 spacing)
      : format_(format), origin_(std::move(origin)), wanted_(first), spacing_(spacing) {}

  u64 wanted_from(Format format) const override {
    const SeekFormat* const seeking = seek_format(format_.value_or(format));
    return seeking != nullptr && seeking->point_at != nullptr ? wanted_ - origin_.output
                                                              : unbounded;
  }

  void pass(Format format, const codec::Boundary& boundary) override {
    codec::Boundary in_file = boundary;
    in_file.input += origin_.input;
    in_file.output += origin_.output;
    if (std::optional<Point> point = seek_format(format_.value_or(format))->point_at(in_file)) {
      wanted_ = point->output + spacing_;
      const std::scoped_lock lock(mutex_);
      found_.push_back(std::move(*point));
    }
  }

  void end() override { has_ended = true; }

  /// Those found since the last call. They have no windows yet.
  std::vector<Point> take() {
    const std::scoped_lock lock(mutex_);
    return std::exchange(found_, {});
  }

  std::atomic<bool> has_ended = false;

 private:
  std::optional<Format> format_;
  Point origin_;
  u64 wanted_;
  u64 spacing_;
  std::mutex mutex_;
  std::vector<Point> found_;
};

}  // namespace billow::seek
