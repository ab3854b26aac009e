/// Runs the kernels of tiles.hpp over an array, one binding's worth at a time.

#include "billow/algorithms.hpp"

#include "parallel/sizes.hpp"
#include "parallel/sum.hpp"
#include "parallel/workgroup.hpp"

namespace billow::detail {
namespace {

using parallel::require_one_binding;
using parallel::require_room;

constexpr u32 max_workgroup_bins = 4096;
/// Enough to fill a large GPU, and few enough that adding up their bins costs little.
constexpr u64 histogram_groups = 2048;

u64 tiles_in(const Layout& layout, u64 bytes) {
  return parallel::parts_of(bytes, layout.element_bytes * layout.tile_elements);
}

/// Calls `visit(offset, bytes)` for runs of whole tiles that leave a binding room for alignment.
void in_pieces(const Device& device, const Layout& layout, u64 bytes,
               const std::function<void(u64, u64)>& visit) {
  const u64 tile_bytes = layout.element_bytes * layout.tile_elements;
  const u64 most = ((device.info().limits.binding_bytes / tile_bytes) - 1) * tile_bytes;
  for (u64 at = 0; at < bytes; at += most) {
    visit(at, std::min(most, bytes - at));
  }
}

u64 elements_in(const Layout& layout, const Untyped& array) {
  return array.size() / layout.element_bytes;
}

/// One for each tile.
Untyped record_totals(Commands& commands, const OperatorKernels& kernels, const Untyped& from) {
  const Layout& layout = kernels.layout;
  const Untyped totals = commands.device().allocate<std::byte>(
      tiles_in(layout, from.size()) * layout.element_bytes, Contents::undefined);
  in_pieces(commands.device(), layout, from.size(), [&](u64 at, u64 bytes) {
    commands.run(kernels.reduce, groups(tiles_in(layout, bytes)),
                 static_cast<u32>(tiles_in(layout, at)), from.slice(at, bytes), totals);
  });
  return totals;
}

/// One for all elements, or none if there are none.
Untyped record_total(Commands& commands, const OperatorKernels& kernels, const Untyped& from) {
  const Untyped totals = record_totals(commands, kernels, from);
  return elements_in(kernels.layout, totals) > 1 ? record_total(commands, kernels, totals) : totals;
}

/// Writes the kept elements as far as they fit. Returns their number.
Buffer<u32> record_compact(Commands& commands, const FilterKernels& kernels, const Untyped& from,
                           const Untyped& to) {
  const Grid each_tile = groups(std::max<u64>(tiles_in(kernels.layout, from.size()), 1));
  const Buffer<u32> counts = commands.device().allocate<u32>(each_tile.count, Contents::undefined);
  commands.run(kernels.count, each_tile, from, counts);
  inclusive_scan(commands, counts, counts, parallel::sum());
  commands.run(kernels.scatter, each_tile, from, counts,
               to.slice(0, std::min(from.size(), to.size())));
  return counts.slice(counts.size() - 1, 1);
}

}  // namespace

void reduce(const Device& device, const OperatorKernels& kernels, const Untyped& from,
            std::span<std::byte> result) {
  Commands commands = device.commands();
  commands.read(result, record_total(commands, kernels, from));
  commands.submit().wait();
}

void reduce(Commands& commands, const OperatorKernels& kernels, const Untyped& from,
            const Untyped& result) {
  require_room(1, elements_in(kernels.layout, result));
  // A kernel, because it gives the identity for no elements and a copy would not.
  commands.run(kernels.reduce, groups(1), 0U, record_total(commands, kernels, from),
               result.slice(0, kernels.layout.element_bytes));
}

void scan(Commands& commands, const OperatorKernels& kernels, const Untyped& from,
          const Untyped& to, bool is_exclusive) {
  const Layout& layout = kernels.layout;
  const Device device = commands.device();
  require_room(elements_in(layout, from), elements_in(layout, to));
  const bool has_many_tiles = tiles_in(layout, from.size()) > 1;
  const Untyped totals =
      has_many_tiles ? record_totals(commands, kernels, from)
                     : device.allocate<std::byte>(layout.element_bytes, Contents::undefined);
  if (has_many_tiles) {
    scan(commands, kernels, totals, totals, false);
  }
  const bool is_in_place = parallel::start_together(from, to);
  in_pieces(device, layout, from.size(), [&](u64 at, u64 bytes) {
    std::vector<Argument> arguments{static_cast<u32>(tiles_in(layout, at)), is_exclusive ? 1U : 0U,
                                    totals, from.slice(at, bytes)};
    if (!is_in_place) {
      arguments.emplace_back(to.slice(at, bytes));
    }
    commands.run(is_in_place ? kernels.scan_in_place : kernels.scan,
                 groups(tiles_in(layout, bytes)), std::span<const Argument>(arguments));
  });
}

u64 compact(const Device& device, const FilterKernels& kernels, const Untyped& from,
            const Untyped& to) {
  const Layout& layout = kernels.layout;
  u64 kept = 0;
  in_pieces(device, layout, from.size(), [&](u64 at, u64 bytes) {
    const u64 used = kept * layout.element_bytes;
    Commands commands = device.commands();
    kept += parallel::read_count(commands, record_compact(commands, kernels, from.slice(at, bytes),
                                                          to.slice(used, to.size() - used)));
    require_room(kept, elements_in(layout, to));
  });
  return kept;
}

void compact(Commands& commands, const FilterKernels& kernels, const Untyped& from,
             const Untyped& to, const Buffer<u32>& count) {
  const Layout& layout = kernels.layout;
  require_one_binding(commands.device(), from, "a recorded `compact`");
  require_room(1, count.size());
  parallel::leave_count(commands, record_compact(commands, kernels, from, to), count,
                        {.most = elements_in(layout, from), .room = elements_in(layout, to)});
}

void count_bins(const Val<u32>& size, const std::function<Val<u32>(const Val<u32>&)>& bin_at,
                u32 bins, const InOut<u32>& counts) {
  const auto count_in = [&](const Array<u32>& counters) {
    for_(global_index(), size, group_count() * workgroup_size(),
         [&](const Val<u32>& index) { atomic_add(counters[bin_at(index)], 1); });
  };
  if (bins > max_workgroup_bins) {
    count_in(counts);
    return;
  }
  const SharedArray<u32> own("own", bins);
  parallel::share_out(0, bins, [&](const Val<u32>& bin) { own[bin] = 0; });
  barrier();
  count_in(own);
  barrier();
  parallel::share_out(0, bins, [&](const Val<u32>& bin) {
    if_(own[bin] != 0, [&] { atomic_add(counts[bin], own[bin]); });
  });
}

std::vector<u64> histogram(const Device& device, const Kernel& kernel, const Layout& layout,
                           const Untyped& from, u32 bins) {
  std::vector<u64> all(bins);
  const Buffer<u32> counts = device.allocate<u32>(bins, Contents::undefined);
  in_pieces(device, layout, from.size(), [&](u64 at, u64 bytes) {
    submit(device, [&](Commands& commands) {
      histogram(commands, kernel, layout, from.slice(at, bytes), bins, counts);
    });
    std::ranges::transform(all, device.read(counts), all.begin(), std::plus{});
  });
  return all;
}

void histogram(Commands& commands, const Kernel& kernel, const Layout& layout, const Untyped& from,
               u32 bins, const Buffer<u32>& counts) {
  require_one_binding(commands.device(), from, "a recorded `histogram`");
  require_room(bins, counts.size());
  if (bins > 0) {
    commands.clear(counts.slice(0, bins));
    commands.run(kernel, groups(std::min(tiles_in(layout, from.size()), histogram_groups)), from,
                 counts.slice(0, bins));
  }
}

}  // namespace billow::detail

const billow::Operator<billow::u32>& billow::parallel::sum() {
  static const Operator<u32> addition(0, std::plus{});
  return addition;
}
