#pragma once

/// Turns the runtime's commands into a WebGPU command buffer.

#include <set>

#include "backends/wgpu/allocation.hpp"
#include "backends/wgpu/arguments.hpp"

namespace billow::wgpu {

class Encoder {
 public:
  /// With a query set, each dispatch gets a pass of its own, between two timestamps.
  Encoder(const Gpu& gpu, BindingCache& bindings, ArgumentBuffer& arguments,
          WGPUQuerySet timestamps);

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

  BindingCache& bindings_;
  ArgumentBuffer& arguments_;
  WGPUQuerySet timestamps_;
  EncoderHandle encoder_;
  PassHandle pass_;
  u32 dispatches_ = 0;
  bool is_folded_ = false;
  std::vector<u32> words_;
  std::set<Allocation*> staging_;
};

}  // namespace billow::wgpu
