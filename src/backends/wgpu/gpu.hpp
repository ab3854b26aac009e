#pragma once

/// An open WebGPU device, whose errors become exceptions. Every call that can fail goes through
/// `Gpu::checked`, on any thread.

#include <functional>
#include <mutex>
#include <optional>
#include <span>
#include <vector>

#include "backends/wgpu/handle.hpp"
#include "runtime/backend.hpp"
#include "runtime/lazy.hpp"

namespace billow::wgpu {

using SharedLayout = std::shared_ptr<WGPUBindGroupLayoutImpl>;

/// A compute pipeline with the layout of its group 0.
struct Pipeline final : runtime::Pipeline {
  SharedLayout layout;
  PipelineHandle pipeline;
  bool is_raw = false;  ///< Its source is the user's, and so is the blame for an error.

  /// A kernel has a second form, for bindings that do not start at a multiple of 256 bytes.
  std::function<std::unique_ptr<Pipeline>()> compile_sliced;
  runtime::Lazy<std::unique_ptr<Pipeline>> sliced;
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

  /// Runs `calls`, and throws the first error that they cause. That is a bug, unless they involve a
  /// raw shader.
  void checked(const std::function<void()>& calls, bool is_raw = false) const;
  /// Runs the callbacks that are due, without blocking. Throws if the device is lost.
  void poll() const;

  BufferHandle buffer(std::string_view label, u64 bytes, WGPUBufferUsage usage,
                      bool mapped = false) const;
  GroupLayoutHandle group_layout(std::string_view label,
                                 std::vector<WGPUBindGroupLayoutEntry> entries) const;
  GroupHandle group(std::string_view label, WGPUBindGroupLayout layout,
                    std::span<const WGPUBindGroupEntry> entries) const;
  /// `arguments` is the layout of group 1, if there is one.
  std::unique_ptr<Pipeline> pipeline(std::string_view label, const std::string& source,
                                     SharedLayout bindings, WGPUBindGroupLayout arguments,
                                     bool is_raw = false) const;

 private:
  void note_loss(std::string why) const;
  void require_alive() const;

  mutable std::mutex loss_mutex_;
  mutable std::optional<std::string> lost_;  ///< Why, once it is.
  DeviceHandle device_;
  QueueHandle queue_;
  bool has_clock_ = false;
};

bool is_sliced(const runtime::Dispatch& dispatch);

/// The native features, in the type of the standard ones.
bool has_feature(WGPUAdapter adapter, WGPUNativeFeature feature);

}  // namespace billow::wgpu
