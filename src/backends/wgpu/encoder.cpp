#include "backends/wgpu/encoder.hpp"

#include <algorithm>
#include <bit>

namespace billow::wgpu {
namespace {

constexpr u32 max_groups_across = 65535;
constexpr u64 slot_bytes = ArgumentBuffer::slot_words * sizeof(u32);

// An indirect dispatch past the limit would silently do nothing. The host leaves the index of the
// count in the slot's first word.
constexpr const char* fold_source = R"(
@group(0) @binding(0) var<storage, read> counts: array<u32>;
@group(0) @binding(1) var<storage, read_write> grid: vec4<u32>;

@compute @workgroup_size(1)
fn main() {
  let count = min(counts[grid.x], 0x80000000u);
  let rows = max((count + 65534u) / 65535u, 1u);
  grid = vec4((count + rows - 1u) / rows, rows, 1u, count);
}
)";

WGPUBindGroupEntry entry_for(const runtime::Range& range) {
  return {.buffer = allocation_of(range).buffer(), .offset = range.offset, .size = range.bytes};
}

}  // namespace

ArgumentBuffer::ArgumentBuffer(const Gpu& gpu)
    : gpu_(gpu),
      layout_(gpu.group_layout(std::array{WGPUBufferBindingLayout{
          .type = WGPUBufferBindingType_Uniform, .hasDynamicOffset = 1}})) {}

const Pipeline& ArgumentBuffer::folder() {
  if (!folder_) {
    const std::array<WGPUBufferBindingLayout, 2> bindings{
        {{.type = WGPUBufferBindingType_ReadOnlyStorage}, {.type = WGPUBufferBindingType_Storage}}};
    folder_ = gpu_.pipeline("fold_grid", fold_source, bindings, nullptr);
  }
  return *folder_;
}

void ArgumentBuffer::reserve(u64 slots) {
  if (slots > slots_) {
    const u64 grown = std::bit_ceil(std::max<u64>(slots, 64));
    buffer_ =
        gpu_.buffer(grown * slot_bytes, WGPUBufferUsage_Uniform | WGPUBufferUsage_Storage |
                                            WGPUBufferUsage_Indirect | WGPUBufferUsage_CopyDst);
    group_ = gpu_.group(layout(), {{.buffer = buffer(), .size = slot_bytes}});
    slots_ = grown;
  }
}

Encoder::Encoder(const Gpu& gpu, ArgumentBuffer& arguments, WGPUQuerySet timestamps)
    : gpu_(gpu),
      arguments_(arguments),
      timestamps_(timestamps),
      encoder_(wgpuDeviceCreateCommandEncoder(gpu.device(), nullptr)) {}

WGPUComputePassEncoder Encoder::pass() {
  if (!pass_) {
    const WGPUComputePassTimestampWrites writes{timestamps_, 2 * dispatches_,
                                                (2 * dispatches_) + 1};
    const WGPUComputePassDescriptor descriptor{.timestampWrites =
                                                   timestamps_ != nullptr ? &writes : nullptr};
    pass_.reset(wgpuCommandEncoderBeginComputePass(encoder_.get(), &descriptor));
  }
  return pass_.get();
}

void Encoder::end_pass() {
  if (pass_) {
    wgpuComputePassEncoderEnd(pass_.get());
    pass_.reset();
  }
}

void Encoder::fold_on_device(const runtime::Range& count, u64 slot_offset) {
  const u64 skipped = count.offset % runtime::binding_alignment;
  words_[slot_offset / sizeof(u32)] = static_cast<u32>(skipped / sizeof(u32));
  const Pipeline& folder = arguments_.folder();
  const GroupHandle group =
      gpu_.group(folder.layout.get(),
                 {entry_for({count.allocation, count.offset - skipped, skipped + count.bytes}),
                  {.buffer = arguments_.buffer(), .offset = slot_offset, .size = 4 * sizeof(u32)}});
  wgpuComputePassEncoderSetPipeline(pass(), folder.pipeline.get());
  wgpuComputePassEncoderSetBindGroup(pass(), 0, group.get(), 0, nullptr);
  wgpuComputePassEncoderDispatchWorkgroups(pass(), 1, 1, 1);
}

void Encoder::operator()(const runtime::Dispatch& dispatch) {
  const u32 rows = std::max((dispatch.groups + max_groups_across - 1) / max_groups_across, 1U);
  const u32 across = (dispatch.groups + rows - 1) / rows;
  const auto slot_offset = static_cast<u32>(dispatches_ * slot_bytes);
  words_.resize(slot_offset / sizeof(u32));
  words_.insert(words_.end(), {across, rows, 1, dispatch.groups});
  words_.insert(words_.end(), dispatch.parameters.begin(), dispatch.parameters.end());
  words_.insert(words_.end(), dispatch.sizes.begin(), dispatch.sizes.end());
  if (dispatch.indirect) {
    fold_on_device(*dispatch.indirect, slot_offset);
  }

  const auto& pipeline = static_cast<const Pipeline&>(*dispatch.pipeline);
  std::vector<WGPUBindGroupEntry> entries;
  std::ranges::transform(dispatch.bindings, std::back_inserter(entries), entry_for);
  const GroupHandle group = gpu_.group(pipeline.layout.get(), std::move(entries));
  wgpuComputePassEncoderSetPipeline(pass(), pipeline.pipeline.get());
  wgpuComputePassEncoderSetBindGroup(pass(), 0, group.get(), 0, nullptr);
  wgpuComputePassEncoderSetBindGroup(pass(), 1, arguments_.group(), 1, &slot_offset);
  if (dispatch.indirect) {
    wgpuComputePassEncoderDispatchWorkgroupsIndirect(pass(), arguments_.buffer(), slot_offset);
  } else {
    wgpuComputePassEncoderDispatchWorkgroups(pass(), across, rows, 1);
  }
  if (timestamps_ != nullptr) {
    end_pass();
  }
  ++dispatches_;
}

void Encoder::operator()(const runtime::Copy& copy) {
  end_pass();
  Allocation& from = allocation_of(copy.from);
  Allocation& to = allocation_of(copy.to);
  wgpuCommandEncoderCopyBufferToBuffer(encoder_.get(), from.buffer(), copy.from.offset, to.buffer(),
                                       copy.to.offset, copy.from.bytes);
  for (Allocation* end : {&from, &to}) {
    if (end->is_staging()) {
      staging_.insert(end);
    }
  }
}

void Encoder::operator()(const runtime::Clear& clear) {
  end_pass();
  wgpuCommandEncoderClearBuffer(encoder_.get(), allocation_of(clear.range).buffer(),
                                clear.range.offset, clear.range.bytes);
}

void Encoder::read_timestamps(WGPUBuffer resolved, Allocation& staging) {
  wgpuCommandEncoderResolveQuerySet(encoder_.get(), timestamps_, 0, 2 * dispatches_, resolved, 0);
  wgpuCommandEncoderCopyBufferToBuffer(encoder_.get(), resolved, 0, staging.buffer(), 0,
                                       2 * sizeof(u64) * dispatches_);
  staging_.insert(&staging);
}

CommandsHandle Encoder::finish() {
  end_pass();
  if (!words_.empty()) {
    wgpuQueueWriteBuffer(gpu_.queue(), arguments_.buffer(), 0, words_.data(),
                         words_.size() * sizeof(u32));
  }
  return CommandsHandle(wgpuCommandEncoderFinish(encoder_.get(), nullptr));
}

}  // namespace billow::wgpu
