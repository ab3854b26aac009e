#pragma once

#include "billow/host.hpp"
#include "host/bytes.hpp"

namespace billow::host {

/// The size of a read, and of a piece of output. Both then stay in a core's own cache.
inline constexpr u64 piece_bytes = 256 << 10;

/// A source, with a buffer to look ahead in. A view of it lasts until it next has to read.
class Input {
 public:
  explicit Input(Source source) : source_(std::move(source)) {}

  /// All that has been read and not dropped, which is at least `count` bytes unless the input ends
  /// first. The buffer grows only as they come, so a size that a header claims allocates nothing.
  View peek(u64 count = 1);
  /// The same with no wait.
  View buffered() const { return buffer_.all().subspan(begin_, end_ - begin_); }
  void drop(u64 count);
  /// Drops this many, or all that are left, and returns how many that was.
  u64 skip(u64 count);

  bool is_at_end() { return peek().empty(); }
  /// The bytes that have been dropped.
  u64 position() const { return position_; }

 private:
  void make_room();

  Source source_;
  Space buffer_;
  u64 begin_ = 0;
  u64 end_ = 0;
  u64 position_ = 0;
  bool has_ended_ = false;
};

}  // namespace billow::host
