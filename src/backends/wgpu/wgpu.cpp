#include "backends/wgpu/wgpu.hpp"

#include <algorithm>
#include <cstring>

#include "backends/wgpu/encoder.hpp"
#include "billow/error.hpp"
#include "emit/naming.hpp"
#include "emit/wgsl.hpp"
#include "passes/passes.hpp"

namespace billow::wgpu {
namespace {

/// WebGPU's limit on the queries in a set; a longer submission is not timed.
constexpr u32 max_timestamps = 4096;

struct Fence final : runtime::Fence {
  explicit Fence(const Gpu& gpu) : gpu(gpu) {}

  bool is_done() override {
    if (countdown->pending > 0) {
      gpu.poll();
    }
    if (countdown->failed) {
      throw Error(ErrorCode::device_lost, "the device did not finish its work", "open it again");
    }
    return countdown->pending == 0;
  }

  std::vector<runtime::Interval> intervals() override {
    std::vector<runtime::Interval> times;
    for (u32 dispatch = 0; dispatch < timed_dispatches; ++dispatch) {
      std::array<u64, 2> ticks{};
      std::memcpy(ticks.data(), timestamps->host() + (dispatch * sizeof ticks), sizeof ticks);
      // The clock may count from 1970, and a double cannot hold that to the nanosecond.
      const auto seconds = [&](u64 tick) {
        return static_cast<double>(tick - (ticks[0] >> 50 << 50)) *
               wgpuQueueGetTimestampPeriod(gpu.queue()) * 1e-9;
      };
      times.push_back({seconds(ticks[0]), seconds(ticks[1])});
    }
    return times;
  }

  const Gpu& gpu;
  std::shared_ptr<Countdown> countdown = std::make_shared<Countdown>();
  u32 timed_dispatches = 0;
  std::unique_ptr<Allocation> timestamps;
};

class Backend final : public runtime::Backend {
 public:
  Backend(WGPUAdapter adapter, DeviceInfo info)
      : info_(std::move(info)), gpu_(adapter), bindings_(gpu_), arguments_(gpu_, bindings_) {}

  const DeviceInfo& info() const override { return info_; }

  std::unique_ptr<runtime::Allocation> allocate(runtime::Heap heap, u64 bytes) override {
    return std::make_unique<Allocation>(gpu_, bindings_, heap, bytes);
  }

  std::unique_ptr<runtime::Pipeline> compile(const ir::Verified& program) override {
    std::unique_ptr<Pipeline> pipeline = compile_for(program, passes::Target::wgsl);
    pipeline->compile_sliced = [this, program] {
      return compile_for(program, passes::Target::wgsl_sliced);
    };
    return pipeline;
  }

  void prepare(std::span<const runtime::Command> commands) override {
    for (const runtime::Command& command : commands) {
      const auto* dispatch = std::get_if<runtime::Dispatch>(&command);
      if (dispatch != nullptr && is_sliced(*dispatch)) {
        const auto& plain = static_cast<const Pipeline&>(*dispatch->pipeline);
        plain.sliced.get(plain.compile_sliced);
      }
    }
  }

  std::unique_ptr<runtime::Pipeline> compile_wgsl(const std::string& source) override {
    return gpu_.pipeline(
        "wgsl", source,
        bindings_.layout({WGPUBufferBindingType_ReadOnlyStorage, WGPUBufferBindingType_Storage}),
        arguments_.layout(true), true);
  }

  void report(Statistics& statistics) const override { bindings_.report(statistics); }

  std::unique_ptr<runtime::Fence> submit(std::span<const runtime::Command> commands,
                                         bool timed) override {
    auto fence = std::make_unique<Fence>(gpu_);
    u32 dispatches = 0;
    bool is_raw = false;
    for (const runtime::Command& command : commands) {
      if (const auto* dispatch = std::get_if<runtime::Dispatch>(&command)) {
        ++dispatches;
        is_raw = is_raw || static_cast<const Pipeline*>(dispatch->pipeline)->is_raw;
        if (dispatch->indirect) {
          arguments_.folder();
        }
      }
    }
    arguments_.reserve(dispatches);
    QuerySetHandle queries;
    BufferHandle resolved;
    if (timed && gpu_.has_clock() && dispatches > 0 && 2 * dispatches <= max_timestamps) {
      const WGPUQuerySetDescriptor descriptor{
          .label = view("billow clock"), .type = WGPUQueryType_Timestamp, .count = 2 * dispatches};
      const u64 bytes = descriptor.count * sizeof(u64);
      queries.reset(wgpuDeviceCreateQuerySet(gpu_.device(), &descriptor));
      resolved = gpu_.buffer("billow clock", bytes,
                             WGPUBufferUsage_QueryResolve | WGPUBufferUsage_CopySrc);
      fence->timestamps =
          std::make_unique<Allocation>(gpu_, bindings_, runtime::Heap::download, bytes);
      fence->timed_dispatches = dispatches;
    }

    Encoder encoder(gpu_, bindings_, arguments_, queries.get());
    CommandsHandle encoded;
    gpu_.checked(
        [&] {
          for (const runtime::Command& command : commands) {
            std::visit(encoder, command);
          }
          if (queries) {
            encoder.read_timestamps(resolved.get(), *fence->timestamps);
          }
          encoded = encoder.finish();
        },
        is_raw);
    start(encoded.get(), encoder.staging(), fence->countdown);
    return fence;
  }

 private:
  std::unique_ptr<Pipeline> compile_for(const ir::Verified& program, passes::Target target) {
    const ir::Verified lowered = passes::lower(program, target);
    std::vector<WGPUBufferBindingType> slots;
    for (const u32 memory : lowered->bindings()) {
      const ir::Space space = lowered->memories[memory].space;
      slots.push_back(space == ir::Space::uniform ? WGPUBufferBindingType_Uniform
                      : space == ir::Space::in    ? WGPUBufferBindingType_ReadOnlyStorage
                                                  : WGPUBufferBindingType_Storage);
    }
    return gpu_.pipeline(emit::comment_text(lowered->name), emit::wgsl(lowered),
                         bindings_.layout(slots), arguments_.layout(false));
  }

  void start(WGPUCommandBuffer encoded, const std::set<Allocation*>& staging,
             const std::shared_ptr<Countdown>& countdown) const {
    std::ranges::for_each(staging, &Allocation::unmap);
    wgpuQueueSubmit(gpu_.queue(), 1, &encoded);
    for (Allocation* allocation : staging) {
      allocation->map(countdown);
    }
    if (!staging.empty()) {
      return;  // It is mapped again only once all of the work is done.
    }
    wgpuQueueOnSubmittedWorkDone(
        gpu_.queue(), {.mode = WGPUCallbackMode_AllowSpontaneous,
                       .callback =
                           [](WGPUQueueWorkDoneStatus status, void* token, void*) {
                             Countdown::arrive(token, status == WGPUQueueWorkDoneStatus_Success);
                           },
                       .userdata1 = Countdown::expect(countdown)});
  }

  DeviceInfo info_;
  Gpu gpu_;
  BindingCache bindings_;
  ArgumentBuffer arguments_;
};

/// Metal gives each pipeline a limit of its own, lower if it needs many registers, and silently
/// skips a dispatch that passes it (wgpu#9176). wgpu does not tell that limit, so there a workgroup
/// keeps to the size that WebGPU promises on every device.
u32 largest_workgroup(const WGPULimits& limits, const WGPUAdapterInfo& about) {
  const u32 stated =
      std::min(limits.maxComputeInvocationsPerWorkgroup, limits.maxComputeWorkgroupSizeX);
  return about.backendType == WGPUBackendType_Metal ? std::min(stated, Limits{}.workgroup_size)
                                                    : stated;
}

Limits limits_of(WGPUAdapter adapter, const WGPUAdapterInfo& about) {
  constexpr u32 nvidia = 0x10DE;  // wgpu does not tell the size of a subgroup either.
  const bool has_int64 = has_feature(adapter, WGPUNativeFeature_ShaderInt64);
  WGPULimits limits{};
  wgpuAdapterGetLimits(adapter, &limits);
  const u64 whole = ~(runtime::binding_alignment - 1);
  return {.binding_bytes = limits.maxStorageBufferBindingSize & whole,
          .buffer_bytes = limits.maxBufferSize & whole,
          // Each takes a word of an argument slot.
          .bindings = std::min(limits.maxStorageBuffersPerShaderStage, 32U),
          .workgroup_size = largest_workgroup(limits, about),
          .workgroup_bytes = limits.maxComputeWorkgroupStorageSize,
          .subgroups = has_feature(adapter, WGPUNativeFeature_Subgroup),
          .int64 = has_int64,
          .multiprocessor_bytes = limits.maxComputeWorkgroupStorageSize,
          .float64 = has_int64 && has_feature(adapter, WGPUNativeFeature_ShaderF64),
          .min_subgroup_size = about.vendorID == nvidia ? 32 : Limits{}.min_subgroup_size};
}

}  // namespace

std::vector<runtime::Candidate> find_devices(bool debug) {
  // Any flag turns off wgpu's default check of indirect grids, which the fold makes idle.
  const WGPUInstanceExtras extras{
      .chain = {.sType = std::bit_cast<WGPUSType>(WGPUSType_InstanceExtras)},
      .backends = WGPUInstanceBackend_Primary,
      .flags = debug ? WGPUInstanceFlag_Debug : WGPUInstanceFlag_DiscardHalLabels};
  const WGPUInstanceDescriptor descriptor{.nextInChain = &extras.chain};
  const Handle<WGPUInstance, wgpuInstanceRelease> instance(wgpuCreateInstance(&descriptor));
  // The call takes no size, and searches anew each time, so counting first would prove nothing.
  std::vector<WGPUAdapter> adapters(1024);
  adapters.resize(wgpuInstanceEnumerateAdapters(instance.get(), nullptr, adapters.data()));

  std::vector<std::pair<WGPUAdapterType, runtime::Candidate>> found;
  for (WGPUAdapter raw : adapters) {
    const std::shared_ptr<WGPUAdapterImpl> adapter(raw, wgpuAdapterRelease);
    WGPUAdapterInfo about{};
    wgpuAdapterGetInfo(raw, &about);
    const DeviceInfo info{
        .name = text_of(about.device),
        .backend = "wgpu",
        .driver = text_of(about.vendor) + " " + text_of(about.description),
        .kind = about.adapterType == WGPUAdapterType_CPU ? DeviceKind::software : DeviceKind::gpu,
        .limits = limits_of(raw, about)};
    found.emplace_back(about.adapterType, runtime::Candidate{info, [adapter, info] {
                                                               return std::make_unique<Backend>(
                                                                   adapter.get(), info);
                                                             }});
    wgpuAdapterInfoFreeMembers(about);
  }
  std::ranges::stable_sort(
      found, {}, [](const auto& entry) { return std::pair(entry.second.info.kind, entry.first); });
  std::vector<runtime::Candidate> candidates;
  std::ranges::copy(std::views::values(found), std::back_inserter(candidates));
  return candidates;
}

}  // namespace billow::wgpu
