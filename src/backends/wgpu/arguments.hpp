#pragma once

#include "backends/wgpu/bindings.hpp"

namespace billow::wgpu {

/// The uniform buffer from which kernels take their grid, parameters and sizes: one slot for each
/// dispatch of a submission. Writes to it are ordered with submissions, so all of them reuse it.
class ArgumentBuffer {
 public:
  static constexpr u32 slot_bytes = 512;

  ArgumentBuffer(const Gpu& gpu, BindingCache& bindings);

  /// Group 1 has it at binding 0, or for a raw shader at binding 2.
  WGPUBindGroupLayout layout(bool is_raw) const { return layouts_.at(is_raw ? 1 : 0).get(); }
  WGPUBindGroup group(bool is_raw) const { return groups_.at(is_raw ? 1 : 0).get(); }
  WGPUBuffer buffer() const { return buffer_.get(); }
  /// The kernel that turns a count of workgroups into the grid at the start of a slot.
  const Pipeline& folder();
  void reserve(u64 slots);
  /// A write takes a third of a small dispatch's time, so one that changes nothing is left out.
  /// `is_folded` says that the device will change the words.
  void write(const std::vector<u32>& words, bool is_folded);

 private:
  const Gpu& gpu_;
  BindingCache& bindings_;
  std::array<GroupLayoutHandle, 2> layouts_;
  BufferHandle buffer_;
  std::array<GroupHandle, 2> groups_;
  std::unique_ptr<Pipeline> folder_;
  u64 slots_ = 0;
  std::vector<u32> held_;
};

}  // namespace billow::wgpu
