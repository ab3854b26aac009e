/// Runs the kernels of segments.hpp.

#include "billow/segments.hpp"

#include <map>
#include <mutex>

#include "parallel/sizes.hpp"

namespace billow::detail {
namespace {

/// The pairs of a key and a value.
u64 pairs_in(const SegmentKernels& kernels, const Keyed& arrays) {
  return std::min(arrays.keys.size() / kernels.key_bytes,
                  arrays.values.size() / kernels.layout.element_bytes);
}

Grid each_tile(const SegmentKernels& kernels, const Keyed& from) {
  return groups(
      std::max<u64>(parallel::parts_of(pairs_in(kernels, from), kernels.layout.tile_elements), 1));
}

/// Checks the arrays, and returns the inclusive scan of their tiles.
Untyped record_totals(Commands& commands, const SegmentKernels& kernels, const Keyed& from) {
  parallel::require_value_for_each_key(from.keys.size() / kernels.key_bytes,
                                       from.values.size() / kernels.layout.element_bytes);
  for (const Untyped& array : {from.keys, from.values}) {
    parallel::require_one_binding(commands.device(), array, "an algorithm by key");
  }
  const Grid grid = each_tile(kernels, from);
  const Untyped totals = commands.device().allocate<std::byte>(
      grid.count * kernels.totals.layout.element_bytes, Contents::undefined);
  commands.run(kernels.total, grid, from.keys, from.values, totals);
  scan(commands, kernels.totals, totals, totals, false);
  return totals;
}

/// Returns the number of segments, of which it writes as many as fit.
Buffer<u32> record_reduce(Commands& commands, const SegmentKernels& kernels, const Keyed& from,
                          const Keyed& to) {
  const Untyped totals = record_totals(commands, kernels, from);
  const Buffer<u32> count = commands.device().allocate<u32>(1, Contents::undefined);
  commands.run(kernels.reduce, each_tile(kernels, from), totals, from.keys, from.values,
               to.keys.slice(0, std::min(to.keys.size(), from.keys.size())),
               to.values.slice(0, std::min(to.values.size(), from.values.size())), count);
  return count;
}

}  // namespace

struct SegmentKernelsByKey::State {
  std::mutex mutex;
  std::map<std::type_index, SegmentKernels> kernels;
};

SegmentKernelsByKey::SegmentKernelsByKey() : state_(std::make_shared<State>()) {}

const SegmentKernels& SegmentKernelsByKey::find(std::type_index key,
                                                const std::function<SegmentKernels()>& make) const {
  const std::scoped_lock lock(state_->mutex);
  const auto found = state_->kernels.find(key);
  return found != state_->kernels.end() ? found->second
                                        : state_->kernels.emplace(key, make()).first->second;
}

void scan_by_key(Commands& commands, const SegmentKernels& kernels, const Keyed& from,
                 const Untyped& to, bool is_exclusive) {
  parallel::require_room(pairs_in(kernels, from), to.size() / kernels.layout.element_bytes);
  const Untyped totals = record_totals(commands, kernels, from);
  const u32 flag = is_exclusive ? 1 : 0;
  if (parallel::start_together(from.values, to)) {
    commands.run(kernels.scan_in_place, each_tile(kernels, from), flag, totals, from.keys,
                 from.values);
  } else {
    commands.run(kernels.scan, each_tile(kernels, from), flag, totals, from.keys, from.values,
                 to.slice(0, from.values.size()));
  }
}

u64 reduce_by_key(const Device& device, const SegmentKernels& kernels, const Keyed& from,
                  const Keyed& to) {
  Commands commands = device.commands();
  const u32 count = parallel::read_count(commands, record_reduce(commands, kernels, from, to));
  parallel::require_room(count, pairs_in(kernels, to));
  return count;
}

void reduce_by_key(Commands& commands, const SegmentKernels& kernels, const Keyed& from,
                   const Keyed& to, const Buffer<u32>& count) {
  parallel::require_room(1, count.size());
  parallel::leave_count(commands, record_reduce(commands, kernels, from, to), count,
                        {.most = pairs_in(kernels, from), .room = pairs_in(kernels, to)});
}

}  // namespace billow::detail
