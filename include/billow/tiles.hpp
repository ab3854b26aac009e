#pragma once

/// The kernels behind algorithms.hpp. None of this is public. Each workgroup takes one tile of an
/// array, and none waits for another: tiles are summed, the sums scanned, and the tiles read again.

#include <functional>

#include "billow/device.hpp"
#include "billow/workgroup.hpp"

namespace billow::detail {

inline constexpr u32 tile_lanes = 256;

/// The elements for one lane. The number is odd, so that the lanes' runs start in different banks.
constexpr u32 run_for(u64 element_bytes) {
  return static_cast<u32>(std::clamp<u64>(60 / element_bytes, 1, 15) - 1) | 1;
}

/// Each lane works on a run of consecutive elements. They pass through workgroup memory, so that
/// neighbouring lanes touch neighbouring elements of a buffer.
template <DeviceType T, u32 run_length = run_for(sizeof(T))>
class Tile {
 public:
  static constexpr u32 run = run_length;
  static constexpr u32 size = run * tile_lanes;

  /// The index in the array of an element of this lane's run.
  static Val<u32> index(u32 step) { return group_index() * size + local_index() * run + step; }

  /// Past the array's end, elements are zero.
  template <class Elements>
  std::vector<Val<T>> load(const Elements& from) const {
    std::vector<Val<T>> loaded;
    std::vector<Val<T>> own;
    loaded.reserve(run);
    own.reserve(run);
    for (u32 row = 0; row < size; row += tile_lanes) {
      loaded.emplace_back(from[group_index() * size + row + local_index()]);
    }
    for (u32 step = 0; step < run; ++step) {
      elements_[step * tile_lanes + local_index()] = loaded[step];
    }
    barrier();
    for (u32 step = 0; step < run; ++step) {
      own.emplace_back(elements_[local_index() * run + step]);
    }
    return own;
  }

  void put(const Val<u32>& place, const Val<T>& value) const { elements_[place] = value; }

  /// Writes the first `count` elements of the tile to `to[first]` and on.
  void store(const Array<T>& to, const Val<u32>& first, const Val<u32>& count) const {
    barrier();
    for (u32 row = 0; row < size; row += tile_lanes) {
      const Val<u32> place = row + local_index();
      if_(place < count, [&] { to[first + place] = elements_[place]; });
    }
  }

 private:
  SharedArray<T> elements_{"tile", size};
};

/// The host's side of the algorithms is compiled once, and so sees arrays as bytes.
using Untyped = Buffer<std::byte>;

struct Layout {
  u64 element_bytes;
  u64 tile_elements;
};

template <class T>
inline constexpr Layout layout_of{sizeof(T), Tile<T>::size};

struct OperatorKernels {
  Layout layout;
  Kernel reduce;
  Kernel scan;
  Kernel scan_in_place;
};

struct FilterKernels {
  Layout layout;
  Kernel count;
  Kernel scatter;
};

template <class T>
struct Monoid {
  T identity;
  std::function<Val<T>(const Val<T>&, const Val<T>&)> combine;

  /// The lane's run, combined up to each of its elements.
  template <class Elements>
  std::vector<Val<T>> scan_run(const Tile<T>& tile, const Elements& from) const {
    std::vector<Val<T>> through;
    for (const Val<T>& element : tile.load(from)) {
      const Val<T> own = select(Tile<T>::index(static_cast<u32>(through.size())) < from.size(),
                                element, constant(identity));
      through.push_back(through.empty() ? own : combine(through.back(), own));
    }
    return through;
  }

  void reduce(const Val<u32>& first_tile, const In<T>& from, const InOut<T>& totals) const {
    const Val<T> total = workgroup_reduce(scan_run(Tile<T>(), from).back(), combine);
    if_(local_index() == 0, [&] { totals[first_tile + group_index()] = total; });
  }

  /// `totals` holds the inclusive scan of the tiles.
  template <class Elements>
  void scan(const Val<u32>& first_tile, const Val<u32>& is_exclusive, const In<T>& totals,
            const Elements& from, const Array<T>& to) const {
    const Val<u32> number = first_tile + group_index();
    const Val<T> earlier_tiles = select(number == 0, constant(identity), totals[number - 1]);
    const Tile<T> tile;
    const std::vector<Val<T>> through = scan_run(tile, from);
    Var<T> before = workgroup_exclusive_scan(through.back(), earlier_tiles, combine).exclusive;
    const Val<T> earlier_lanes = before;
    for (u32 step = 0; step < Tile<T>::run; ++step) {
      const Val<T> with = combine(earlier_lanes, through[step]);
      tile.put(local_index() * Tile<T>::run + step, select(is_exclusive != 0, before, with));
      before = with;
    }
    const Val<u32> first = group_index() * Tile<T>::size;
    tile.store(to, first, from.size() - first);
  }

  OperatorKernels kernels() const {
    return {layout_of<T>,
            {"reduce",
             {"first_tile", "from", "totals"},
             [*this](Val<u32> first, In<T> from, InOut<T> totals) { reduce(first, from, totals); }},
            {"scan",
             {"first_tile", "is_exclusive", "totals", "from", "to"},
             [*this](Val<u32> first, Val<u32> is_exclusive, In<T> totals, In<T> from, Out<T> to) {
               scan(first, is_exclusive, totals, from, to);
             }},
            {"scan_in_place",
             {"first_tile", "is_exclusive", "totals", "elements"},
             [*this](Val<u32> first, Val<u32> is_exclusive, In<T> totals, InOut<T> elements) {
               scan(first, is_exclusive, totals, elements, elements);
             }}};
  }
};

template <class T>
struct Sieve {
  std::function<Val<bool>(const Val<T>&)> keeps;

  /// One bit for each element of the lane's run.
  Val<u32> kept_of(const std::vector<Val<T>>& run, const In<T>& from) const {
    Var<u32> kept;
    for (u32 step = 0; step < run.size(); ++step) {
      if_(Tile<T>::index(step) < from.size(),
          [&] { kept |= convert<u32>(keeps(run[step])) << step; });
    }
    return kept;
  }

  void count(const In<T>& from, const Out<u32>& counts) const {
    const Val<u32> total = workgroup_scan(popcount(kept_of(Tile<T>().load(from), from))).total;
    if_(local_index() == 0, [&] { counts[group_index()] = total; });
  }

  /// `counts` has been scanned.
  void scatter(const In<T>& from, const In<u32>& counts, const InOut<T>& to) const {
    const Tile<T> tile;
    const std::vector<Val<T>> run = tile.load(from);
    const Val<u32> kept = kept_of(run, from);
    const Scanned<u32> scanned = workgroup_scan(popcount(kept));
    for (u32 step = 0; step < run.size(); ++step) {
      if_(((kept >> step) & 1) != 0,
          [&] { tile.put(scanned.inclusive - popcount(kept >> step), run[step]); });
    }
    tile.store(to, counts[group_index() - 1], scanned.total);
  }

  FilterKernels kernels() const {
    return {layout_of<T>,
            {"count_kept",
             {"from", "counts"},
             [*this](In<T> from, Out<u32> counts) { count(from, counts); }},
            {"scatter_kept",
             {"from", "counts", "to"},
             [*this](In<T> from, In<u32> counts, InOut<T> to) { scatter(from, counts, to); }}};
  }
};

/// Counts `bin_at(index)` for each index below `size`.
void count_bins(const Val<u32>& size, const std::function<Val<u32>(const Val<u32>&)>& bin_at,
                u32 bins, const InOut<u32>& counts);

/// Leaves `result` alone if there are no elements.
void reduce(const Device& device, const OperatorKernels& kernels, const Untyped& from,
            std::span<std::byte> result);
void reduce(Commands& commands, const OperatorKernels& kernels, const Untyped& from,
            const Untyped& result);
void scan(Commands& commands, const OperatorKernels& kernels, const Untyped& from,
          const Untyped& to, bool is_exclusive);
u64 compact(const Device& device, const FilterKernels& kernels, const Untyped& from,
            const Untyped& to);
void compact(Commands& commands, const FilterKernels& kernels, const Untyped& from,
             const Untyped& to, const Buffer<u32>& count);
std::vector<u64> histogram(const Device& device, const Kernel& kernel, const Layout& layout,
                           const Untyped& from, u32 bins);
void histogram(Commands& commands, const Kernel& kernel, const Layout& layout, const Untyped& from,
               u32 bins, const Buffer<u32>& counts);

template <class T>
Untyped untyped(const Buffer<T>& buffer) {
  return buffer.template as<std::byte>();
}

/// Starts what `record` puts in a new list.
template <class Record>
void submit(const Device& device, const Record& record) {
  Commands commands = device.commands();
  record(commands);
  commands.submit();
}

}  // namespace billow::detail
