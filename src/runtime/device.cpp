#include "billow/device.hpp"

#include <algorithm>

#include "billow/threads.hpp"
#include "runtime/command_list.hpp"

namespace billow {
namespace {

constexpr u64 piece_bytes = 4 << 20;

/// Calls `move(offset, bytes)` for each piece of a transfer. Each thread has one piece in flight,
/// so together they make a ring of staging buffers: some are being filled or drained, which one
/// thread does at a quarter of the bus's speed, while the others are on the bus.
void in_pieces(u64 bytes, const std::function<void(u64, u64)>& move) {
  parallel_for((bytes + piece_bytes - 1) / piece_bytes, [&](u64 piece) {
    move(piece * piece_bytes, std::min(piece_bytes, bytes - (piece * piece_bytes)));
  });
}

}  // namespace

Device Commands::device() const {
  return Device(context_);
}

const DeviceInfo& Device::info() const {
  return context_->info();
}

detail::Region Device::allocate_bytes(u64 bytes, Contents contents) const {
  return context_->allocate(runtime::Heap::device, bytes, contents);
}

detail::Region Device::wrap_bytes(void* address, u64 bytes,
                                  const std::shared_ptr<void>& owner) const {
  return context_->wrap(static_cast<std::byte*>(address), bytes, owner);
}

void* Device::address_of(const detail::Region& region) const {
  runtime::require_own(*context_, region, "`address`");
  std::byte* const start = context_->expose(*region.storage);
  if (start == nullptr) {
    throw Error(ErrorCode::invalid_argument,
                "buffers of the " + info().backend + " back end have no address",
                "open the device `cuda`, or read the buffer back");
  }
  commands().submit();  // A new buffer is cleared by the next submission.
  return start + region.offset;
}

Staging Device::staging(u64 bytes, Direction direction) const {
  return Staging(context_->allocate(
      direction == Direction::upload ? runtime::Heap::upload : runtime::Heap::download, bytes));
}

void Device::write_bytes(const detail::Region& to, std::span<const std::byte> from) const {
  runtime::require_writable(*context_, to, from.size());
  in_pieces(from.size(), [&](u64 at, u64 bytes) {
    Commands list = commands();
    list.write_bytes(to.slice(at, bytes, 1), from.subspan(at, bytes));
    list.submit().wait();
  });
}

Buffer<std::byte> Device::gather(std::span<const std::span<const std::byte>> parts) const {
  std::vector<u64> starts{0};
  for (const std::span<const std::byte> part : parts) {
    starts.push_back(starts.back() + part.size());
  }
  const Buffer<std::byte> all = allocate<std::byte>(starts.back(), Contents::undefined);
  in_pieces(all.size(), [&](u64 at, u64 bytes) {
    std::vector<std::span<const std::byte>> pieces;
    for (u64 part = std::ranges::upper_bound(starts, at) - starts.begin() - 1, done = 0;
         done < bytes; done += pieces.back().size(), ++part) {
      const std::span<const std::byte> rest = parts[part].subspan(at + done - starts[part]);
      pieces.push_back(rest.first(std::min(rest.size(), bytes - done)));
    }
    Commands list = commands();
    list.copy(all.slice(at, bytes), runtime::staged(*context_, pieces));
    list.submit().wait();
  });
  return all;
}

void Device::read_bytes(std::span<std::byte> to, const detail::Region& from) const {
  runtime::require_readable(*context_, from, to.size());
  in_pieces(from.bytes, [&](u64 at, u64 bytes) {
    Commands list = commands();
    list.read_bytes(to.subspan(at, bytes), from.slice(at, bytes, 1));
    list.submit().wait();
  });
}

std::vector<KernelTime> Device::profile(const std::function<void()>& work) const {
  return context_->profile(work);
}

std::vector<PrintedLine> Device::printed() const {
  return context_->print_log().take();
}

Statistics Device::statistics() const {
  return context_->statistics();
}

void Device::trim() const {
  context_->trim();
}

}  // namespace billow
