#pragma once

/// Turns the runtime's commands into a WebGPU command buffer.

#include <set>

#include "backends/wgpu/allocation.hpp"

namespace billow::wgpu {

/// The uniform buffer from which kernels take their grid, parameters and sizes: one slot for each
/// dispatch of a submission. Writes to it are ordered with submissions, so all of them reuse it.
class ArgumentBuffer {
 public:
  static constexpr u32 slot_words = 128;

  explicit ArgumentBuffer(const Gpu& gpu);

  WGPUBindGroupLayout layout() const { return layout_.get(); }
  WGPUBuffer buffer() const { return buffer_.get(); }
  WGPUBindGroup group() const { return group_.get(); }
  /// The kernel that turns a count of workgroups into the grid at the start of a slot.
  const Pipeline& folder();
  void reserve(u64 slots);

 private:
  const Gpu& gpu_;
  GroupLayoutHandle layout_;
  BufferHandle buffer_;
  GroupHandle group_;
  std::unique_ptr<Pipeline> folder_;
  u64 slots_ = 0;
};

class Encoder {
 public:
  /// With a query set, each dispatch gets a pass of its own, between two timestamps.
  Encoder(const Gpu& gpu, ArgumentBuffer& arguments, WGPUQuerySet timestamps);

  void operator()(const runtime::Dispatch& dispatch);
  void operator()(const runtime::Copy& copy);
  void operator()(const runtime::Clear& clear);
  void operator()(const runtime::Discard& /*discard*/) {}

  /// Copies the timestamps of all dispatches so far to staging.
  void read_timestamps(WGPUBuffer resolved, Allocation& staging);
  CommandsHandle finish();

  const std::set<Allocation*>& staging() const { return staging_; }

 private:
  WGPUComputePassEncoder pass();
  void end_pass();
  void fold_on_device(const runtime::Range& count, u64 slot_offset);

  const Gpu& gpu_;
  ArgumentBuffer& arguments_;
  WGPUQuerySet timestamps_;
  EncoderHandle encoder_;
  PassHandle pass_;
  u32 dispatches_ = 0;
  std::vector<u32> words_;
  std::set<Allocation*> staging_;
};

}  // namespace billow::wgpu
