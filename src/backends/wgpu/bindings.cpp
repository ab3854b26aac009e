#include "backends/wgpu/bindings.hpp"

#include <algorithm>

namespace billow::wgpu {
namespace {

constexpr std::size_t max_groups = 512;

}  // namespace

SharedLayout BindingCache::layout(const std::vector<WGPUBufferBindingType>& slots) {
  const std::scoped_lock lock(layouts_mutex_);
  std::erase_if(layouts_, [](const auto& entry) { return entry.second.expired(); });
  if (SharedLayout known = layouts_[slots].lock()) {
    ++of_layouts_.hits;
    return known;
  }
  std::vector<WGPUBindGroupLayoutEntry> entries;
  entries.reserve(slots.size());
  for (const WGPUBufferBindingType type : slots) {
    entries.push_back({.binding = static_cast<u32>(entries.size()), .buffer = {.type = type}});
  }
  SharedLayout made = gpu_.group_layout("billow bindings", std::move(entries));
  layouts_[slots] = made;
  ++of_layouts_.misses;
  return made;
}

WGPUBindGroup BindingCache::group(const SharedLayout& layout,
                                  std::span<const WGPUBindGroupEntry> entries) {
  std::pair<SharedLayout, std::vector<Slot>> key{layout, {}};
  for (const WGPUBindGroupEntry& entry : entries) {
    key.second.emplace_back(entry.buffer, entry.offset, entry.size);
  }
  auto known = groups_.find(key);
  if (known != groups_.end()) {
    ++of_groups_.hits;
  } else {
    if (groups_.size() == max_groups) {
      groups_.erase(std::ranges::min_element(groups_, {},
                                             [](const auto& old) { return old.second.last_use; }));
    }
    known =
        groups_.emplace(std::move(key), Group{gpu_.group("billow bindings", layout.get(), entries)})
            .first;
    ++of_groups_.misses;
  }
  known->second.last_use = of_groups_.hits + of_groups_.misses;
  return known->second.handle.get();
}

void BindingCache::forget(WGPUBuffer buffer) {
  std::erase_if(groups_, [&](const auto& entry) {
    return std::ranges::any_of(entry.first.second,
                               [&](const Slot& slot) { return get<0>(slot) == buffer; });
  });
}

void BindingCache::report(Statistics& statistics) const {
  const std::scoped_lock lock(layouts_mutex_);
  statistics.layouts = {of_layouts_.hits, of_layouts_.misses, layouts_.size()};
  statistics.bind_groups = {of_groups_.hits, of_groups_.misses, groups_.size()};
}

}  // namespace billow::wgpu
