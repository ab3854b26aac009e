#include "backends/wgpu/arguments.hpp"

#include <algorithm>
#include <bit>

namespace billow::wgpu {
namespace {

constexpr std::array<u32, 2> binding_numbers{0, 2};
constexpr const char* label = "billow arguments";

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

}  // namespace

ArgumentBuffer::ArgumentBuffer(const Gpu& gpu, BindingCache& bindings)
    : gpu_(gpu), bindings_(bindings) {
  std::ranges::transform(binding_numbers, layouts_.begin(), [&](u32 binding) {
    return gpu.group_layout(
        label, {{.binding = binding,
                 .buffer = {.type = WGPUBufferBindingType_Uniform, .hasDynamicOffset = 1}}});
  });
}

const Pipeline& ArgumentBuffer::folder() {
  if (!folder_) {
    folder_ = gpu_.pipeline(
        "fold_grid", fold_source,
        bindings_.layout({WGPUBufferBindingType_ReadOnlyStorage, WGPUBufferBindingType_Storage}),
        nullptr);
  }
  return *folder_;
}

void ArgumentBuffer::reserve(u64 slots) {
  if (slots <= slots_) {
    return;
  }
  const u64 grown = std::bit_ceil(std::max<u64>(slots, 64));
  bindings_.forget(buffer());
  buffer_ = gpu_.buffer(label, grown * slot_bytes,
                        WGPUBufferUsage_Uniform | WGPUBufferUsage_Storage |
                            WGPUBufferUsage_Indirect | WGPUBufferUsage_CopyDst);
  for (const bool is_raw : {false, true}) {
    const WGPUBindGroupEntry entry{.binding = binding_numbers.at(is_raw ? 1 : 0),
                                   .buffer = buffer(),
                                   .size = is_raw ? 4 * sizeof(u32) : slot_bytes};
    groups_.at(is_raw ? 1 : 0) = gpu_.group(label, layout(is_raw), {&entry, 1});
  }
  slots_ = grown;
  held_.clear();
}

void ArgumentBuffer::write(const std::vector<u32>& words, bool is_folded) {
  if (!words.empty() && words != held_) {
    wgpuQueueWriteBuffer(gpu_.queue(), buffer(), 0, words.data(), words.size() * sizeof(u32));
    held_ = words;
  }
  if (is_folded) {
    held_.clear();
  }
}

}  // namespace billow::wgpu
