#include "pages_ahead.hpp"

#include <algorithm>

namespace billow::python {
namespace {

constexpr std::size_t page_bytes = 4096;
/// One thread's share, and as much as a device gives at a time.
constexpr std::size_t part_bytes = 8 << 20;
/// The output may end at any time, so up to this much is touched in vain.
constexpr std::size_t most_lead = 8 * part_bytes;

void touch(std::span<std::byte> part) {
  for (std::size_t at = 0; at < part.size(); at += page_bytes) {
    part[at] = std::byte{0};
  }
}

}  // namespace

std::span<std::byte> PagesAhead::ready_part(std::span<std::byte> space, std::size_t written) {
  if (written < part_bytes) {
    return space;
  }
  ready_end_ = std::max(ready_end_, written);
  const std::size_t wanted_end = written + std::min({2 * written, most_lead, space.size()});
  for (std::size_t next = parts_.empty() ? ready_end_ : parts_.back().end; next < wanted_end;) {
    const std::span<std::byte> rest = space.subspan(next - written);
    const std::span<std::byte> part = rest.first(std::min(part_bytes, rest.size()));
    next += part.size();
    parts_.push_back({next, std::async(std::launch::async, touch, part)});
  }
  for (; !parts_.empty() && ready_end_ < written + part_bytes; parts_.pop_front()) {
    parts_.front().touched.wait();
    ready_end_ = parts_.front().end;
  }
  return space.first(ready_end_ - written);
}

}  // namespace billow::python
