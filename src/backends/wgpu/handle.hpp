#pragma once

/// Ownership and strings for the WebGPU C API.

#include <webgpu.h>
#include <wgpu.h>

#include <memory>
#include <string>
#include <string_view>

namespace billow::wgpu {

template <class Raw, void (*release)(Raw)>
using Handle =
    std::unique_ptr<std::remove_pointer_t<Raw>, std::integral_constant<void (*)(Raw), release>>;

using DeviceHandle = Handle<WGPUDevice, wgpuDeviceRelease>;
using QueueHandle = Handle<WGPUQueue, wgpuQueueRelease>;
using BufferHandle = Handle<WGPUBuffer, wgpuBufferRelease>;
using ShaderHandle = Handle<WGPUShaderModule, wgpuShaderModuleRelease>;
using GroupLayoutHandle = Handle<WGPUBindGroupLayout, wgpuBindGroupLayoutRelease>;
using GroupHandle = Handle<WGPUBindGroup, wgpuBindGroupRelease>;
using LayoutHandle = Handle<WGPUPipelineLayout, wgpuPipelineLayoutRelease>;
using PipelineHandle = Handle<WGPUComputePipeline, wgpuComputePipelineRelease>;
using EncoderHandle = Handle<WGPUCommandEncoder, wgpuCommandEncoderRelease>;
using PassHandle = Handle<WGPUComputePassEncoder, wgpuComputePassEncoderRelease>;
using CommandsHandle = Handle<WGPUCommandBuffer, wgpuCommandBufferRelease>;
using QuerySetHandle = Handle<WGPUQuerySet, wgpuQuerySetRelease>;

inline WGPUStringView view(std::string_view text) {
  return {text.data(), text.size()};
}

inline std::string text_of(WGPUStringView text) {
  if (text.data == nullptr) {
    return {};
  }
  return text.length == WGPU_STRLEN ? std::string(text.data) : std::string(text.data, text.length);
}

}  // namespace billow::wgpu
