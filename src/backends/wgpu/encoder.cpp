#include "backends/wgpu/encoder.hpp"

#include <algorithm>

namespace billow::wgpu {
namespace {

constexpr u32 max_groups_across = 65535;

/// The bytes before a range that its binding takes in, so as to start where WebGPU allows.
u32 skipped_bytes(const runtime::Range& range) {
  return range.offset % runtime::binding_alignment;
}

WGPUBindGroupEntry entry_for(std::size_t slot, const runtime::Range& range) {
  return {.binding = static_cast<u32>(slot),
          .buffer = allocation_of(range).buffer(),
          .offset = range.offset - skipped_bytes(range),
          .size = (skipped_bytes(range) + range.bytes + 3) / 4 * 4};
}

}  // namespace

Encoder::Encoder(const Gpu& gpu, BindingCache& bindings, ArgumentBuffer& arguments,
                 WGPUQuerySet timestamps)
    : bindings_(bindings), arguments_(arguments), timestamps_(timestamps) {
  const WGPUCommandEncoderDescriptor descriptor{.label = view("billow commands")};
  encoder_.reset(wgpuDeviceCreateCommandEncoder(gpu.device(), &descriptor));
}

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
  words_[slot_offset / sizeof(u32)] = skipped_bytes(count) / sizeof(u32);
  const Pipeline& folder = arguments_.folder();
  const std::array entries{entry_for(0, count), WGPUBindGroupEntry{.binding = 1,
                                                                   .buffer = arguments_.buffer(),
                                                                   .offset = slot_offset,
                                                                   .size = 4 * sizeof(u32)}};
  wgpuComputePassEncoderSetPipeline(pass(), folder.pipeline.get());
  wgpuComputePassEncoderSetBindGroup(pass(), 0, bindings_.group(folder.layout, entries), 0,
                                     nullptr);
  wgpuComputePassEncoderDispatchWorkgroups(pass(), 1, 1, 1);
  is_folded_ = true;
}

void Encoder::operator()(const runtime::Dispatch& dispatch) {
  const auto& plain = static_cast<const Pipeline&>(*dispatch.pipeline);
  const bool sliced = is_sliced(dispatch);
  const Pipeline& pipeline = sliced ? **plain.sliced : plain;
  const u32 rows = std::max((dispatch.groups + max_groups_across - 1) / max_groups_across, 1U);
  const u32 across = (dispatch.groups + rows - 1) / rows;
  const u32 slot_offset = dispatches_ * ArgumentBuffer::slot_bytes;
  words_.resize(slot_offset / sizeof(u32));
  if (!pipeline.is_raw) {
    words_.insert(words_.end(), {across, rows, 1, dispatch.groups});
  }
  words_.insert(words_.end(), dispatch.parameters.begin(), dispatch.parameters.end());
  for (std::size_t slot = 0; sliced && slot < dispatch.bindings.size(); ++slot) {
    if (slot % 4 == 0) {
      words_.push_back(0);
    }
    words_.back() |= skipped_bytes(dispatch.bindings[slot]) << (8 * (slot % 4));
  }
  words_.insert(words_.end(), dispatch.sizes.begin(), dispatch.sizes.end());
  if (dispatch.indirect) {
    fold_on_device(*dispatch.indirect, slot_offset);
  }

  std::vector<WGPUBindGroupEntry> entries;
  entries.reserve(dispatch.bindings.size());
  for (const runtime::Range& range : dispatch.bindings) {
    entries.push_back(entry_for(entries.size(), range));
  }
  wgpuComputePassEncoderSetPipeline(pass(), pipeline.pipeline.get());
  wgpuComputePassEncoderSetBindGroup(pass(), 0, bindings_.group(pipeline.layout, entries), 0,
                                     nullptr);
  wgpuComputePassEncoderSetBindGroup(pass(), 1, arguments_.group(pipeline.is_raw), 1, &slot_offset);
  for (u32 repeat = 0; repeat < dispatch.repeats; ++repeat) {
    if (dispatch.indirect) {
      wgpuComputePassEncoderDispatchWorkgroupsIndirect(pass(), arguments_.buffer(), slot_offset);
    } else {
      wgpuComputePassEncoderDispatchWorkgroups(pass(), across, rows, 1);
    }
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
  arguments_.write(words_, is_folded_);
  return CommandsHandle(wgpuCommandEncoderFinish(encoder_.get(), nullptr));
}

}  // namespace billow::wgpu
