#include "backends/wgpu/gpu.hpp"

#include <algorithm>
#include <bit>
#include <utility>

#include "ir/fail.hpp"

namespace billow::wgpu {
namespace {

/// Collects the first errors of this thread's calls while it lives. WebGPU's error scopes belong to
/// the device, so threads would mix theirs; wgpu-native reports an error that no scope catches at
/// once, on the thread that caused it.
struct Errors {
  Errors() : outer(std::exchange(current, this)) {}
  Errors(const Errors&) = delete;
  Errors& operator=(const Errors&) = delete;
  ~Errors() { current = outer; }

  static inline thread_local Errors* current = nullptr;
  Errors* outer;
  bool is_exhausted = false;
  std::optional<std::string> invalid;
};

}  // namespace

bool is_sliced(const runtime::Dispatch& dispatch) {
  return std::ranges::any_of(dispatch.bindings, [](const runtime::Range& range) {
    return range.offset % runtime::binding_alignment != 0;
  });
}

bool has_feature(WGPUAdapter adapter, WGPUNativeFeature feature) {
  return wgpuAdapterHasFeature(adapter, std::bit_cast<WGPUFeatureName>(feature)) != 0;
}

Gpu::Gpu(WGPUAdapter adapter)
    : has_clock_(wgpuAdapterHasFeature(adapter, WGPUFeatureName_TimestampQuery) != 0) {
  std::vector<WGPUFeatureName> features;
  if (has_clock_) {
    features.push_back(WGPUFeatureName_TimestampQuery);
  }
  for (const WGPUNativeFeature feature :
       {WGPUNativeFeature_Subgroup, WGPUNativeFeature_ShaderInt64, WGPUNativeFeature_ShaderF64}) {
    if (has_feature(adapter, feature)) {
      features.push_back(std::bit_cast<WGPUFeatureName>(feature));
    }
  }
  WGPULimits limits{};  // The defaults are far below what the hardware can do.
  wgpuAdapterGetLimits(adapter, &limits);
  const auto on_loss = [](const WGPUDevice*, WGPUDeviceLostReason, WGPUStringView message,
                          void* gpu,
                          void*) { static_cast<Gpu*>(gpu)->note_loss(text_of(message)); };
  const auto on_error = [](const WGPUDevice*, WGPUErrorType type, WGPUStringView message, void* gpu,
                           void*) {
    Errors* const errors = Errors::current;
    if (errors != nullptr && type == WGPUErrorType_OutOfMemory) {
      errors->is_exhausted = true;
    } else if (errors != nullptr && type == WGPUErrorType_Validation) {
      errors->invalid = errors->invalid.value_or(text_of(message));
    } else {
      static_cast<Gpu*>(gpu)->note_loss(text_of(message));
    }
  };
  const WGPUDeviceDescriptor descriptor{
      .label = view("billow"),
      .requiredFeatureCount = features.size(),
      .requiredFeatures = features.data(),
      .requiredLimits = &limits,
      .deviceLostCallbackInfo = {.mode = WGPUCallbackMode_AllowSpontaneous,
                                 .callback = on_loss,
                                 .userdata1 = this},
      .uncapturedErrorCallbackInfo = {.callback = on_error, .userdata1 = this}};
  std::string refusal;
  wgpuAdapterRequestDevice(adapter, &descriptor,
                           {.mode = WGPUCallbackMode_AllowSpontaneous,
                            .callback =
                                [](WGPURequestDeviceStatus, WGPUDevice device,
                                   WGPUStringView message, void* opened, void* why) {
                                  static_cast<DeviceHandle*>(opened)->reset(device);
                                  *static_cast<std::string*>(why) = text_of(message);
                                },
                            .userdata1 = &device_,
                            .userdata2 = &refusal});
  if (!device_) {
    throw Error(ErrorCode::no_device, "the driver refused to open the device: " + refusal,
                "update the driver, or choose another device");
  }
  queue_.reset(wgpuDeviceGetQueue(device()));
}

Gpu::~Gpu() = default;

void Gpu::note_loss(std::string why) const {
  const std::scoped_lock lock(loss_mutex_);
  lost_ = std::move(why);
}

void Gpu::require_alive() const {
  const std::scoped_lock lock(loss_mutex_);
  if (lost_) {
    throw Error(ErrorCode::device_lost, "the device is lost: " + *lost_, "open it again");
  }
}

void Gpu::checked(const std::function<void()>& calls, bool is_raw) const {
  require_alive();
  Errors errors;
  calls();
  const std::optional<std::string>& invalid = errors.invalid;
  // wgpu-native 27 reports these two as validation errors where wgpu has wrapped them in another.
  const auto says = [&](const char* words) {
    return invalid && !is_raw && invalid->find(words) != std::string::npos;
  };
  if (says("device is lost")) {
    note_loss(invalid.value_or(""));
  }
  require_alive();
  if (errors.is_exhausted || says("Not enough memory")) {
    throw Error(ErrorCode::out_of_memory, "the device is out of memory",
                "free some buffers, or use a smaller memory budget");
  }
  if (invalid && is_raw) {
    const std::string causes =
        invalid->substr(std::min(invalid->find("Caused by:"), invalid->size()));
    const std::string& text = causes.empty() ? *invalid : causes;
    throw Error(
        ErrorCode::invalid_program,
        "the shader was rejected. " + text.substr(0, text.find_last_not_of(" \n") + 1),
        "correct it; its entry point is `main`, and its bindings are those of docs/runtime.md");
  }
  if (invalid) {
    fail_internal("wgpu rejected a call: " + *invalid);
  }
}

void Gpu::poll() const {
  require_alive();
  wgpuDevicePoll(device(), 0, nullptr);
}

BufferHandle Gpu::buffer(std::string_view label, u64 bytes, WGPUBufferUsage usage,
                         bool mapped) const {
  const WGPUBufferDescriptor descriptor{
      .label = view(label), .usage = usage, .size = bytes, .mappedAtCreation = mapped ? 1U : 0U};
  BufferHandle made;
  checked([&] { made.reset(wgpuDeviceCreateBuffer(device(), &descriptor)); });
  return made;
}

GroupLayoutHandle Gpu::group_layout(std::string_view label,
                                    std::vector<WGPUBindGroupLayoutEntry> entries) const {
  for (WGPUBindGroupLayoutEntry& entry : entries) {
    entry.visibility = WGPUShaderStage_Compute;
  }
  const WGPUBindGroupLayoutDescriptor descriptor{
      .label = view(label), .entryCount = entries.size(), .entries = entries.data()};
  return GroupLayoutHandle(wgpuDeviceCreateBindGroupLayout(device(), &descriptor));
}

GroupHandle Gpu::group(std::string_view label, WGPUBindGroupLayout layout,
                       std::span<const WGPUBindGroupEntry> entries) const {
  const WGPUBindGroupDescriptor descriptor{.label = view(label),
                                           .layout = layout,
                                           .entryCount = entries.size(),
                                           .entries = entries.data()};
  return GroupHandle(wgpuDeviceCreateBindGroup(device(), &descriptor));
}

std::unique_ptr<Pipeline> Gpu::pipeline(std::string_view label, const std::string& source,
                                        SharedLayout bindings, WGPUBindGroupLayout arguments,
                                        bool is_raw) const {
  auto made = std::make_unique<Pipeline>();
  made->layout = std::move(bindings);
  made->is_raw = is_raw;
  ShaderHandle shader;
  const auto parse = [&] {
    const WGPUShaderSourceWGSL wgsl{.chain = {.sType = WGPUSType_ShaderSourceWGSL},
                                    .code = view(source)};
    const WGPUShaderModuleDescriptor descriptor{.nextInChain = &wgsl.chain, .label = view(label)};
    shader.reset(wgpuDeviceCreateShaderModule(device(), &descriptor));
  };
  const auto compile = [&] {
    const std::array groups{made->layout.get(), arguments};
    const WGPUPipelineLayoutDescriptor layout_descriptor{
        .label = view(label),
        .bindGroupLayoutCount = arguments != nullptr ? 2U : 1U,
        .bindGroupLayouts = groups.data()};
    const LayoutHandle layout(wgpuDeviceCreatePipelineLayout(device(), &layout_descriptor));
    const WGPUComputePipelineDescriptor descriptor{
        .label = view(label),
        .layout = layout.get(),
        .compute = {.module = shader.get(), .entryPoint = view("main")}};
    made->pipeline.reset(wgpuDeviceCreateComputePipeline(device(), &descriptor));
  };
  checked(parse, is_raw);
  checked(compile, is_raw);
  return made;
}

}  // namespace billow::wgpu
