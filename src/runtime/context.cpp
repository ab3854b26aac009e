#include "runtime/context.hpp"

#include <fmt/chrono.h>
#include <fmt/format.h>

#include <thread>
#include <utility>

#include "billow/error.hpp"

namespace billow::runtime {

using namespace std::chrono_literals;

Range range_of(const detail::Region& region) {
  return {region.storage->block()->allocation.get(), region.offset, (region.bytes + 3) / 4 * 4};
}

Context::Context(std::unique_ptr<Backend> backend, std::chrono::milliseconds timeout, Gate gate,
                 std::function<void()> while_waiting)
    : backend_(std::move(backend)),
      timeout_(timeout),
      while_waiting_(std::move(while_waiting)),
      pool_(*backend_, statistics_),
      pipelines_(*backend_, std::move(gate)) {}

Context::~Context() = default;

detail::Region Context::allocate(Heap heap, u64 bytes, Contents contents) {
  if (bytes > info().limits.buffer_bytes) {
    throw Error(ErrorCode::limit_exceeded,
                fmt::format("a buffer of {} bytes is larger than the {} that {} allows", bytes,
                            info().limits.buffer_bytes, info().name),
                "split the data over several buffers");
  }
  const std::scoped_lock lock(mutex_);
  if (!pool_.has_idle(heap, bytes)) {
    retire_finished();
  }
  // A block outlives its `Storage` only in `flights_`, which this context drops first.
  const std::shared_ptr<Block> block(new Block(pool_.take(heap, bytes)), [this](Block* freed) {
    const std::unique_ptr<Block> owner(freed);
    const std::scoped_lock relock(mutex_);
    pool_.give_back(std::move(*owner));
  });
  if (heap == Heap::device && bytes > 0) {
    // The padding is cleared too, since a wider view of the buffer reaches into it.
    const Range whole{block->allocation.get(), 0,
                      std::min((bytes + 255) / 256 * 256, block->capacity)};
    if (contents == Contents::undefined) {
      preparations_.emplace_back(block, Discard{{whole.allocation, 0, bytes / 4 * 4}});
      if (const u64 tail = bytes / 4 * 4; !block->fresh && bytes % 16 != 0) {
        preparations_.emplace_back(block, Clear{{whole.allocation, tail, whole.bytes - tail}});
      }
    } else if (!block->fresh) {
      preparations_.emplace_back(block, Clear{whole});
    }
  }
  return {std::make_shared<Storage>(shared_from_this(), block, bytes), 0, bytes};
}

detail::Region Context::wrap(std::byte* address, u64 bytes, const std::shared_ptr<void>& owner) {
  const std::scoped_lock lock(mutex_);
  // It is a slice of a larger whole, so that no write may pass its end to finish a word.
  const u64 offset = std::bit_cast<std::uintptr_t>(address) % binding_alignment;
  const u64 whole = offset + bytes + 1;
  auto block = std::make_shared<Block>(
      Block{.allocation = backend_->wrap(address, bytes, owner), .capacity = whole});
  if (!block->allocation) {
    throw Error(
        ErrorCode::invalid_argument,
        fmt::format("the {} back end cannot use the caller's device memory", info().backend),
        "open the device `cuda`, or upload the data");
  }
  return {std::make_shared<Storage>(shared_from_this(), std::move(block), whole), offset, bytes};
}

std::byte* Context::host(const Storage& staging) {
  const std::scoped_lock lock(mutex_);
  return staging.block()->allocation->host();
}

std::byte* Context::expose(const Storage& storage) {
  const std::scoped_lock lock(mutex_);
  std::byte* const address = storage.block()->allocation->address();
  storage.block()->is_exposed = address != nullptr;
  return address;
}

Compiled Context::compile(const Kernel& kernel) {
  return pipelines_.get(kernel);
}

std::shared_ptr<const Pipeline> Context::compile_wgsl(const std::string& source) {
  return pipelines_.get_wgsl(source);
}

u64 Context::submit(std::span<const Command> commands, std::span<const std::string> kernels,
                    Flight flight) {
  backend_->prepare(commands);
  std::unique_lock lock(mutex_);
  // lavapipe blocks in a submission until the one before is done, and that cannot be interrupted.
  if (while_waiting_ && info().kind == DeviceKind::software) {
    const u64 previous = retired_ + flights_.size();
    lock.unlock();
    wait(previous);
    lock.lock();
  }
  retire_finished();
  std::vector<Command> all;
  for (const auto& [block, command] : preparations_) {
    if (!block.expired()) {
      all.push_back(command);
    }
  }
  if (!all.empty()) {
    all.insert(all.end(), commands.begin(), commands.end());
    commands = all;
  }
  if (profile_) {
    flight.kernels.assign(kernels.begin(), kernels.end());
  }
  flight.fence = backend_->submit(commands, profile_.has_value());
  statistics_.uploaded_bytes += flight.uploaded_bytes;
  statistics_.downloaded_bytes += flight.downloaded_bytes;
  preparations_.clear();
  flights_.push_back(std::move(flight));
  return retired_ + flights_.size();
}

void Context::retire_finished() {
  const std::scoped_lock lock(mutex_);
  for (; !flights_.empty() && flights_.front().fence->is_done(); flights_.pop_front(), ++retired_) {
    const Flight& flight = flights_.front();
    const std::vector<Interval> intervals = flight.fence->intervals();
    for (std::size_t i = 0; profile_ && i < std::min(intervals.size(), flight.kernels.size());
         ++i) {
      profile_->push_back(
          {flight.kernels[i], intervals[i].end - intervals[i].begin, intervals[i].begin});
    }
  }
}

void Context::wait(u64 number) {
  // One thread polls for all: many would keep the lock from those that have work to submit.
  std::unique_lock poller(polling_, std::defer_lock);
  const auto is_done = [&] {
    if (retired_ < number && (poller.owns_lock() || poller.try_lock())) {
      retire_finished();
    }
    return retired_ >= number;
  };
  wait_until(is_done, [&] {
    if (poller.owns_lock()) {
      poller.unlock();
    }
  });
}

std::unique_ptr<Fence> Context::download_aside(const Copy& copy) {
  std::unique_ptr<Fence> fence = backend_->download_aside(copy);
  const std::scoped_lock lock(mutex_);
  statistics_.downloaded_bytes += fence ? copy.from.bytes : 0;
  return fence;
}

void Context::wait(Fence& fence) {
  wait_until([&] { return fence.is_done(); }, [] {});
}

void Context::wait_until(const std::function<bool()>& is_done,
                         const std::function<void()>& before_blocking) {
  const auto start = std::chrono::steady_clock::now();
  auto last_progress = start;
  auto next_call = start + 5ms;
  u64 seen_retired = retired_;
  while (!is_done()) {
    const auto now = std::chrono::steady_clock::now();
    if (const u64 retired = retired_; std::exchange(seen_retired, retired) != retired) {
      last_progress = now;
    }
    if (now - last_progress > timeout_) {
      throw Error(ErrorCode::timeout,
                  fmt::format("{} did not finish within {}", info().name, timeout_),
                  "submit less work at a time, or raise `DeviceOptions::timeout`, which is the "
                  "command's `--timeout`");
    }
    if (while_waiting_ && now >= next_call) {
      before_blocking();
      while_waiting_();
      next_call = now + 50ms;
    }
    const auto waited = now - start;
    // Short work is worth a spin; after that, a nap costs a small share of the time so far.
    if (waited < (info().kind == DeviceKind::gpu ? 16ms : 1ms)) {
      std::this_thread::yield();
    } else {
      std::this_thread::sleep_for(std::min<std::chrono::nanoseconds>(waited / 256, 1ms));
    }
  }
}

std::vector<KernelTime> Context::profile(const std::function<void()>& work) {
  const auto swap = [&](std::optional<std::vector<KernelTime>> next) {
    const std::scoped_lock lock(mutex_);
    retire_finished();
    return std::exchange(profile_, std::move(next));
  };
  const auto outer = swap(std::vector<KernelTime>{});
  try {
    work();
  } catch (...) {
    swap(outer);
    throw;
  }
  std::vector<KernelTime> times = swap(outer).value_or(std::vector<KernelTime>{});
  for (KernelTime& time : std::views::reverse(times)) {
    time.start -= times.front().start;
  }
  return times;
}

Statistics Context::statistics() {
  const std::scoped_lock lock(mutex_);
  Statistics now = statistics_;
  now.pipelines = pipelines_.statistics();
  backend_->report(now);
  return now;
}

void Context::trim() {
  const std::scoped_lock lock(mutex_);
  retire_finished();
  pool_.shrink_to(0);
  statistics_.peak_device_bytes = statistics_.device_bytes;
}

}  // namespace billow::runtime
