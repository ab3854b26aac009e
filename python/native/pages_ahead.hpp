#pragma once

#include <deque>
#include <future>
#include <span>

namespace billow::python {

/// The first write to a page takes longer than filling it. So while new memory is filled in order,
/// other threads make that write to the pages ahead. The memory must outlive this.
class PagesAhead {
 public:
  /// `space` is the rest of the memory, and `written` the bytes before it. Returns as much of its
  /// start as no other thread will write to.
  std::span<std::byte> ready_part(std::span<std::byte> space, std::size_t written);

 private:
  struct Part {
    std::size_t end;
    std::future<void> touched;
  };

  std::size_t ready_end_ = 0;
  std::deque<Part> parts_;  ///< Those after `ready_end_`.
};

}  // namespace billow::python
