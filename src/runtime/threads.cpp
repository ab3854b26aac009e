#include "billow/threads.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <condition_variable>
#include <list>
#include <mutex>
#include <thread>

#include "billow/error.hpp"

namespace billow {
namespace {

/// More threads than this gain nothing: memory or the bus is then the limit.
constexpr unsigned max_threads = 12;

/// One call of `parallel_for`. The pool's mutex guards it.
struct Loop {
  const std::function<void(std::size_t)>& work;
  std::size_t count;
  std::size_t next = 0;
  std::size_t running = 0;
  std::exception_ptr failure;
};

class ThreadPool {
 public:
  /// The pool of this process. It is never destroyed, so it serves during static destruction too. A
  /// forked child has none of its parent's threads, and so makes its own.
  static ThreadPool& instance() {
    static std::atomic<ThreadPool*> current = nullptr;
    ThreadPool* pool = current;
    while (pool == nullptr || pool->process_ != getpid()) {
      auto made = std::make_unique<ThreadPool>();
      if (current.compare_exchange_strong(pool, made.get())) {
        pool = made.release();
      }
    }
    return *pool;
  }

  void run(Loop& loop) {
    std::unique_lock lock(mutex_);
    const std::size_t helpers = std::min<std::size_t>(loop.count - 1, max_helpers_);
    for (; helpers_ < helpers; ++helpers_) {
      std::thread([this] { help(); }).detach();
    }
    open_loops_.push_back(&loop);
    for (std::size_t woken = 0; woken < helpers; ++woken) {
      has_work_.notify_one();
    }
    while (loop.next < loop.count) {
      run_one(loop, lock);
    }
    call_has_ended_.wait(lock, [&] { return loop.running == 0; });
  }

 private:
  [[noreturn]] void help() {
    std::unique_lock lock(mutex_);
    for (;;) {
      has_work_.wait(lock, [&] { return !open_loops_.empty(); });
      run_one(*open_loops_.front(), lock);
    }
  }

  /// Makes the loop's next call, without the lock.
  void run_one(Loop& loop, std::unique_lock<std::mutex>& lock) {
    const std::size_t index = loop.next++;
    if (loop.next == loop.count) {
      open_loops_.remove(&loop);
    }
    loop.running += 1;
    lock.unlock();
    std::exception_ptr failure;
    try {
      loop.work(index);
    } catch (...) {
      failure = std::current_exception();
    }
    lock.lock();
    if (failure && !loop.failure) {
      loop.failure = std::move(failure);
      loop.next = loop.count;
      open_loops_.remove(&loop);
    }
    if (--loop.running == 0) {
      call_has_ended_.notify_all();
    }
  }

  pid_t process_ = getpid();
  unsigned max_helpers_ = std::clamp(std::thread::hardware_concurrency(), 1U, max_threads) - 1;
  std::mutex mutex_;
  std::condition_variable has_work_;
  std::condition_variable call_has_ended_;
  std::list<Loop*> open_loops_;  ///< Those with calls that have not begun.
  std::size_t helpers_ = 0;
};

}  // namespace

void parallel_for(std::size_t count, const std::function<void(std::size_t)>& work) {
  if (count == 1) {
    work(0);
  } else if (count > 1) {
    Loop loop{work, count};
    ThreadPool::instance().run(loop);
    if (loop.failure) {
      std::rethrow_exception(loop.failure);
    }
  }
}

void parallel_copy(std::span<std::byte> to, std::span<const std::byte> from) {
  if (to.size() < from.size()) {
    throw Error(ErrorCode::invalid_argument,
                fmt::format("{} bytes cannot be copied into {}", from.size(), to.size()),
                "give more room");
  }
  constexpr std::size_t part_bytes = 1 << 20;
  parallel_for((from.size() + part_bytes - 1) / part_bytes, [&](std::size_t part) {
    const std::span<const std::byte> rest = from.subspan(part * part_bytes);
    std::ranges::copy(rest.first(std::min(part_bytes, rest.size())),
                      to.subspan(part * part_bytes).begin());
  });
}

}  // namespace billow
