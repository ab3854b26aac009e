#include "billow/device.hpp"

#include "runtime/command_list.hpp"

namespace billow {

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
