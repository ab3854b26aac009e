#include "backends/wgpu/allocation.hpp"

namespace billow::wgpu {
namespace {

using runtime::Heap;

WGPUBufferUsage usage_of(Heap heap) {
  if (heap == Heap::device) {
    return WGPUBufferUsage_Storage | WGPUBufferUsage_Uniform | WGPUBufferUsage_CopySrc |
           WGPUBufferUsage_CopyDst;
  }
  return heap == Heap::upload ? WGPUBufferUsage_MapWrite | WGPUBufferUsage_CopySrc
                              : WGPUBufferUsage_MapRead | WGPUBufferUsage_CopyDst;
}

}  // namespace

void* Countdown::expect(const std::shared_ptr<Countdown>& countdown) {
  ++countdown->pending;
  return new std::shared_ptr<Countdown>(countdown);
}

void Countdown::arrive(void* token, bool succeeded) {
  const std::unique_ptr<std::shared_ptr<Countdown>> share(
      static_cast<std::shared_ptr<Countdown>*>(token));
  Countdown& countdown = **share;
  --countdown.pending;
  countdown.failed = countdown.failed || !succeeded;
}

Allocation::Allocation(const Gpu& gpu, BindingCache& bindings, Heap heap, u64 bytes)
    : bindings_(bindings),
      heap_(heap),
      bytes_(bytes),
      buffer_(gpu.buffer(heap == Heap::device ? "billow buffer" : "billow staging", bytes,
                         usage_of(heap), heap == Heap::upload)) {
  if (heap == Heap::download) {
    // Mapping it at creation would go through a second buffer. An idle one maps at the next poll.
    const auto mapped = std::make_shared<Countdown>();
    map(mapped);
    while (mapped->pending > 0) {
      gpu.poll();
    }
  }
}

Allocation::~Allocation() {
  if (!is_staging()) {
    bindings_.forget(buffer());
  }
}

std::byte* Allocation::host() {
  if (host_ == nullptr) {
    host_ = static_cast<std::byte*>(wgpuBufferGetMappedRange(buffer(), 0, bytes_));
  }
  return host_;
}

void Allocation::unmap() {
  host_ = nullptr;
  wgpuBufferUnmap(buffer());
}

void Allocation::map(const std::shared_ptr<Countdown>& countdown) {
  wgpuBufferMapAsync(
      buffer(), heap_ == Heap::upload ? WGPUMapMode_Write : WGPUMapMode_Read, 0, bytes_,
      {.mode = WGPUCallbackMode_AllowSpontaneous,
       .callback = [](WGPUMapAsyncStatus status, WGPUStringView, void* token,
                      void*) { Countdown::arrive(token, status == WGPUMapAsyncStatus_Success); },
       .userdata1 = Countdown::expect(countdown)});
}

}  // namespace billow::wgpu
