#pragma once

/// Layouts and bind groups, each made once for its content.

#include <map>
#include <vector>

#include "backends/wgpu/gpu.hpp"

namespace billow::wgpu {

class BindingCache {
 public:
  explicit BindingCache(const Gpu& gpu) : gpu_(gpu) {}

  /// It lasts as long as some pipeline or bind group has it. Any thread may ask.
  SharedLayout layout(const std::vector<WGPUBufferBindingType>& slots);
  /// It is good until the next call.
  WGPUBindGroup group(const SharedLayout& layout, std::span<const WGPUBindGroupEntry> entries);
  /// Drops the groups that would keep this buffer alive.
  void forget(WGPUBuffer buffer);
  void report(Statistics& statistics) const;

 private:
  using Slot = std::tuple<WGPUBuffer, u64, u64>;
  struct Group {
    GroupHandle handle;
    u64 last_use = 0;
  };

  const Gpu& gpu_;
  mutable std::mutex layouts_mutex_;
  std::map<std::vector<WGPUBufferBindingType>, std::weak_ptr<WGPUBindGroupLayoutImpl>> layouts_;
  std::map<std::pair<SharedLayout, std::vector<Slot>>, Group> groups_;
  CacheStatistics of_layouts_;
  CacheStatistics of_groups_;
};

}  // namespace billow::wgpu
