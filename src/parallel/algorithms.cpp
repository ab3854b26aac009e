/// Runs the kernels of tiles.hpp over an array, one binding's worth at a time.

#include "billow/algorithms.hpp"

#include <fmt/format.h>

#include "parallel/sum.hpp"
#include "parallel/workgroup.hpp"

namespace billow::detail {
namespace {

/// A slice that starts at a multiple of this many elements can be bound.
constexpr u64 alignment = 256;
constexpr u32 max_workgroup_bins = 4096;
/// Enough to fill a large GPU, and few enough that adding up their bins costs little.
constexpr u64 histogram_groups = 2048;

u64 tiles_in(const Layout& layout, u64 bytes) {
  const u64 tile_bytes = layout.element_bytes * layout.tile_elements;
  return (bytes + tile_bytes - 1) / tile_bytes;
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

void require_room(u64 bytes, const Untyped& to, const Layout& layout) {
  if (bytes > to.size()) {
    throw Error(ErrorCode::invalid_argument,
                fmt::format("{} elements do not fit a destination of {}",
                            bytes / layout.element_bytes, to.size() / layout.element_bytes),
                "make the destination as long as the source");
  }
}

Untyped record_totals(const Device& device, Commands& commands, const OperatorKernels& kernels,
                      const Untyped& from) {
  const Layout& layout = kernels.layout;
  const Untyped totals = device.allocate<std::byte>(
      tiles_in(layout, from.size()) * layout.element_bytes, Contents::undefined);
  in_pieces(device, layout, from.size(), [&](u64 at, u64 bytes) {
    commands.run(kernels.reduce, groups(tiles_in(layout, bytes)),
                 static_cast<u32>(tiles_in(layout, at)), from.slice(at, bytes), totals);
  });
  return totals;
}

void record_scan(const Device& device, Commands& commands, const OperatorKernels& kernels,
                 const Untyped& from, const Untyped& to, bool is_exclusive) {
  const Layout& layout = kernels.layout;
  const bool has_many_tiles = tiles_in(layout, from.size()) > 1;
  const Untyped totals =
      has_many_tiles ? record_totals(device, commands, kernels, from)
                     : device.allocate<std::byte>(layout.element_bytes, Contents::undefined);
  if (has_many_tiles) {
    record_scan(device, commands, kernels, totals, totals, false);
  }
  const bool is_in_place =
      from.region().storage == to.region().storage && from.offset() == to.offset();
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

}  // namespace

void reduce(const Device& device, const OperatorKernels& kernels, const Untyped& from,
            std::span<std::byte> result) {
  Commands commands = device.commands();
  Untyped left = from;
  while (left.size() > kernels.layout.element_bytes) {
    left = record_totals(device, commands, kernels, left);
  }
  commands.read(result, left);
  commands.submit().wait();
}

void scan(const Device& device, const OperatorKernels& kernels, const Untyped& from,
          const Untyped& to, bool is_exclusive) {
  require_room(from.size(), to, kernels.layout);
  Commands commands = device.commands();
  record_scan(device, commands, kernels, from, to, is_exclusive);
  commands.submit();
}

u64 compact(const Device& device, const FilterKernels& kernels, const Untyped& from,
            const Untyped& to) {
  const Layout& layout = kernels.layout;
  u64 kept = 0;
  in_pieces(device, layout, from.size(), [&](u64 at, u64 bytes) {
    const Grid each_tile = groups(tiles_in(layout, bytes));
    const Buffer<u32> counts = device.allocate<u32>(each_tile.count, Contents::undefined);
    Commands commands = device.commands();
    commands.run(kernels.count, each_tile, from.slice(at, bytes), counts);
    commands.submit();
    inclusive_scan(device, counts, counts, parallel::sum());
    const u32 more = device.read(counts.slice(counts.size() - 1, 1))[0];
    require_room((kept + more) * layout.element_bytes, to, layout);
    const u64 skipped = kept % alignment;
    if (more > 0) {
      commands.run(kernels.scatter, each_tile, from.slice(at, bytes), counts,
                   static_cast<u32>(skipped),
                   to.slice((kept - skipped) * layout.element_bytes,
                            (skipped + more) * layout.element_bytes));
      commands.submit();
    }
    kept += more;
  });
  return kept;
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
  in_pieces(device, layout, bins > 0 ? from.size() : 0, [&](u64 at, u64 bytes) {
    std::vector<u32> counts(bins);
    device.run(kernel, groups(std::min(tiles_in(layout, bytes), histogram_groups)),
               from.slice(at, bytes), counts);
    std::ranges::transform(all, counts, all.begin(), std::plus{});
  });
  return all;
}

}  // namespace billow::detail

const billow::Operator<billow::u32>& billow::parallel::sum() {
  static const Operator<u32> addition(0, std::plus{});
  return addition;
}
