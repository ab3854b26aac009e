#include "host/input.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include "billow/threads.hpp"

namespace billow::host {

View Input::peek(u64 count) {
  while (end_ - begin_ < count && !has_ended_) {
    make_room();
    const std::size_t bytes = source_(buffer_.all().subspan(end_, piece_bytes));
    has_ended_ = bytes == 0;
    end_ += bytes;
  }
  return buffered();
}

void Input::make_room() {
  if (begin_ > 0) {
    std::memmove(buffer_.all().data(), buffered().data(), end_ - begin_);
    end_ -= std::exchange(begin_, 0);
  }
  if (end_ + piece_bytes > buffer_.all().size()) {
    buffer_.reserve((2 * end_) + piece_bytes, end_);
  }
}

void Input::drop(u64 count) {
  begin_ += count;
  position_ += count;
}

u64 Input::skip(u64 count) {
  const u64 start = position_;
  while (position_ - start < count && !is_at_end()) {
    drop(at_most(buffered(), count - (position_ - start)).size());
  }
  return position_ - start;
}

Source source_of(View bytes) {
  return [bytes](std::span<std::byte> space) mutable {
    const View piece = at_most(bytes, space.size());
    parallel_copy(space, piece);
    bytes = bytes.subspan(piece.size());
    return piece.size();
  };
}

void prefer_huge_pages([[maybe_unused]] std::span<std::byte> memory) {
#ifdef MADV_HUGEPAGE
  constexpr std::size_t huge_page = 2 << 20;
  if (memory.size() >= 2 * huge_page) {
    // Whole pages keep the allocator's mapping in one piece, so that it can still be resized.
    const std::size_t before = reinterpret_cast<std::uintptr_t>(memory.data()) % getpagesize();
    madvise(memory.data() - before, memory.size() + before, MADV_HUGEPAGE);
  }
#endif
}

}  // namespace billow::host
