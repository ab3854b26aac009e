#pragma once

#include "backends/wgpu/bindings.hpp"

namespace billow::wgpu {

/// Counts the callbacks that some work still waits for. Each holds a share of it, so that it may
/// arrive after all else is gone.
struct Countdown {
  u32 pending = 0;
  bool failed = false;

  /// Adds one, and returns the user data with which its callback must call `arrive`.
  static void* expect(const std::shared_ptr<Countdown>& countdown);
  static void arrive(void* token, bool succeeded);
};

/// A buffer. Staging is mapped at rest: `unmap` lends it to a submission, and `map` asks it back.
class Allocation final : public runtime::Allocation {
 public:
  Allocation(const Gpu& gpu, BindingCache& bindings, runtime::Heap heap, u64 bytes);
  ~Allocation() override;

  WGPUBuffer buffer() const { return buffer_.get(); }
  bool is_staging() const { return heap_ != runtime::Heap::device; }
  std::byte* host() override;
  void unmap();
  void map(const std::shared_ptr<Countdown>& countdown);

 private:
  BindingCache& bindings_;
  runtime::Heap heap_;
  u64 bytes_;
  BufferHandle buffer_;
  std::byte* host_ = nullptr;
};

inline Allocation& allocation_of(const runtime::Range& range) {
  return static_cast<Allocation&>(*range.allocation);
}

}  // namespace billow::wgpu
