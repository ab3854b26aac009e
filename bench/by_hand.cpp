/// What a careful user of wgpu-native would write: every object that can be is made once.

#include "by_hand.hpp"

#include <webgpu.h>
#include <wgpu.h>

#include <array>
#include <bit>
#include <memory>
#include <stdexcept>

namespace billow::bench {
namespace {

constexpr const char* source = R"(
@group(0) @binding(0) var<storage, read> input: array<vec4<u32>>;
@group(0) @binding(1) var<storage, read_write> output: array<vec4<u32>>;

@compute @workgroup_size(256)
fn main(@builtin(global_invocation_id) id: vec3<u32>) {
  if (id.x < arrayLength(&output)) { output[id.x] = input[id.x] + vec4(0u, 0u, 0u, 1u); }
}
)";

template <class T>
std::shared_ptr<T> own(T* handle, void (*release)(T*)) {
  return {handle, release};
}

std::shared_ptr<WGPUDeviceImpl> open(const std::string& name) {
  const WGPUInstanceExtras extras{
      .chain = {.sType = std::bit_cast<WGPUSType>(WGPUSType_InstanceExtras)},
      .backends = WGPUInstanceBackend_Primary,
      .flags = WGPUInstanceFlag_DiscardHalLabels};
  const WGPUInstanceDescriptor descriptor{.nextInChain = &extras.chain};
  const auto instance = own(wgpuCreateInstance(&descriptor), wgpuInstanceRelease);
  std::vector<WGPUAdapter> adapters(
      wgpuInstanceEnumerateAdapters(instance.get(), nullptr, nullptr));
  wgpuInstanceEnumerateAdapters(instance.get(), nullptr, adapters.data());
  WGPUDevice device = nullptr;
  for (WGPUAdapter adapter : adapters) {
    WGPUAdapterInfo info{};
    wgpuAdapterGetInfo(adapter, &info);
    if (device == nullptr && std::string_view(info.device.data, info.device.length) == name) {
      wgpuAdapterRequestDevice(
          adapter, nullptr,
          {.mode = WGPUCallbackMode_AllowSpontaneous,
           .callback = [](WGPURequestDeviceStatus, WGPUDevice opened, WGPUStringView, void* to,
                          void*) { *static_cast<WGPUDevice*>(to) = opened; },
           .userdata1 = static_cast<void*>(&device)});
    }
    wgpuAdapterInfoFreeMembers(info);
    wgpuAdapterRelease(adapter);
  }
  if (device == nullptr) {
    throw std::runtime_error("wgpu has no adapter named " + name);
  }
  return own(device, wgpuDeviceRelease);
}

u32 read_word(WGPUDevice device, WGPUBuffer staging) {
  bool is_mapped = false;
  wgpuBufferMapAsync(staging, WGPUMapMode_Read, 0, 4,
                     {.mode = WGPUCallbackMode_AllowSpontaneous,
                      .callback = [](WGPUMapAsyncStatus, WGPUStringView, void* flag,
                                     void*) { *static_cast<bool*>(flag) = true; },
                      .userdata1 = &is_mapped});
  while (!is_mapped) {
    wgpuDevicePoll(device, 0, nullptr);
  }
  const u32 word = *static_cast<const u32*>(wgpuBufferGetConstMappedRange(staging, 0, 4));
  wgpuBufferUnmap(staging);
  return word;
}

}  // namespace

std::function<u32()> copy_by_hand(const std::string& adapter, u32 vectors, u32 times) {
  const auto device = open(adapter);
  const auto queue = own(wgpuDeviceGetQueue(device.get()), wgpuQueueRelease);
  const auto buffer = [&](u64 size, WGPUBufferUsage usage) {
    const WGPUBufferDescriptor descriptor{.usage = usage, .size = size};
    return own(wgpuDeviceCreateBuffer(device.get(), &descriptor), wgpuBufferRelease);
  };
  const u64 bytes = u64{16} * vectors;
  const auto input = buffer(bytes, WGPUBufferUsage_Storage);
  const auto output = buffer(bytes, WGPUBufferUsage_Storage | WGPUBufferUsage_CopySrc);
  const auto staging = buffer(4, WGPUBufferUsage_MapRead | WGPUBufferUsage_CopyDst);

  const WGPUShaderSourceWGSL wgsl{.chain = {.sType = WGPUSType_ShaderSourceWGSL},
                                  .code = {source, WGPU_STRLEN}};
  const WGPUShaderModuleDescriptor module{.nextInChain = &wgsl.chain};
  const auto shader =
      own(wgpuDeviceCreateShaderModule(device.get(), &module), wgpuShaderModuleRelease);
  const WGPUComputePipelineDescriptor stage{
      .compute = {.module = shader.get(), .entryPoint = {"main", WGPU_STRLEN}}};
  const auto pipeline =
      own(wgpuDeviceCreateComputePipeline(device.get(), &stage), wgpuComputePipelineRelease);
  const auto layout =
      own(wgpuComputePipelineGetBindGroupLayout(pipeline.get(), 0), wgpuBindGroupLayoutRelease);
  const std::array entries{WGPUBindGroupEntry{.binding = 0, .buffer = input.get(), .size = bytes},
                           WGPUBindGroupEntry{.binding = 1, .buffer = output.get(), .size = bytes}};
  const WGPUBindGroupDescriptor bound{
      .layout = layout.get(), .entryCount = entries.size(), .entries = entries.data()};
  const auto group = own(wgpuDeviceCreateBindGroup(device.get(), &bound), wgpuBindGroupRelease);

  return [=] {
    WGPUCommandEncoder encoder = wgpuDeviceCreateCommandEncoder(device.get(), nullptr);
    WGPUComputePassEncoder pass = wgpuCommandEncoderBeginComputePass(encoder, nullptr);
    wgpuComputePassEncoderSetPipeline(pass, pipeline.get());
    wgpuComputePassEncoderSetBindGroup(pass, 0, group.get(), 0, nullptr);
    for (u32 time = 0; time < times; ++time) {
      wgpuComputePassEncoderDispatchWorkgroups(pass, (vectors + 255) / 256, 1, 1);
    }
    wgpuComputePassEncoderEnd(pass);
    wgpuComputePassEncoderRelease(pass);
    wgpuCommandEncoderCopyBufferToBuffer(encoder, output.get(), bytes - 4, staging.get(), 0, 4);
    WGPUCommandBuffer commands = wgpuCommandEncoderFinish(encoder, nullptr);
    wgpuQueueSubmit(queue.get(), 1, &commands);
    wgpuCommandBufferRelease(commands);
    wgpuCommandEncoderRelease(encoder);
    return read_word(device.get(), staging.get());
  };
}

}  // namespace billow::bench
