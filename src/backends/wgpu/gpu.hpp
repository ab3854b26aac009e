#pragma once

/// An open WebGPU device, whose errors become exceptions. wgpu-native aborts the process on an
/// error that no scope catches, so every call that can fail goes through `Gpu::checked`.

#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "backends/wgpu/handle.hpp"
#include "runtime/backend.hpp"

namespace billow::wgpu {

/// A compute pipeline with the layout of its group 0.
struct Pipeline final : runtime::Pipeline {
  GroupLayoutHandle layout;
  PipelineHandle pipeline;
};

class Gpu {
 public:
  explicit Gpu(WGPUAdapter adapter);
  Gpu(const Gpu&) = delete;
  Gpu& operator=(const Gpu&) = delete;
  ~Gpu();

  WGPUDevice device() const { return device_.get(); }
  WGPUQueue queue() const { return queue_.get(); }
  bool has_clock() const { return has_clock_; }

  /// Runs `calls`, and throws the first error that they cause.
  void checked(const std::function<void()>& calls) const;
  /// Runs the callbacks that are due, without blocking. Throws if the device is lost.
  void poll() const;

  BufferHandle buffer(u64 bytes, WGPUBufferUsage usage, bool mapped = false) const;
  GroupLayoutHandle group_layout(std::span<const WGPUBufferBindingLayout> bindings) const;
  GroupHandle group(WGPUBindGroupLayout layout, std::vector<WGPUBindGroupEntry> entries) const;
  std::unique_ptr<Pipeline> pipeline(const std::string& name, const std::string& source,
                                     std::span<const WGPUBufferBindingLayout> bindings,
                                     WGPUBindGroupLayout arguments) const;

 private:
  void require_alive() const;

  std::optional<std::string> lost_;  ///< Why, once it is.
  DeviceHandle device_;
  QueueHandle queue_;
  bool has_clock_ = false;
};

/// The native features, in the type of the standard ones.
bool has_feature(WGPUAdapter adapter, WGPUNativeFeature feature);

}  // namespace billow::wgpu
