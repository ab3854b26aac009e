#pragma once

/// The kernels behind the algorithms by key. None of this is public. The first element of a segment
/// is its head. A plain scan of `Segmented` values scans each segment by itself, and numbers them.

#include <typeindex>

#include "billow/tiles.hpp"

namespace billow::detail {

/// The heads in a stretch of an array, and its elements from the last head on, combined.
template <DeviceType T>
BILLOW_STRUCT(Segmented, (T, open), (u32, heads));

struct SegmentKernels {
  u64 key_bytes;
  Layout layout;
  OperatorKernels totals;  ///< For the tiles' `Segmented` values.
  Kernel total;
  Kernel scan;
  Kernel scan_in_place;
  Kernel reduce;
};

/// An operator's kernels for each type of key that it has met. Copies share them.
class SegmentKernelsByKey {
 public:
  SegmentKernelsByKey();
  const SegmentKernels& find(std::type_index key,
                             const std::function<SegmentKernels()>& make) const;

 private:
  struct State;
  std::shared_ptr<State> state_;
};

template <Scalar Key, DeviceType T>
class Segments {
  using Part = Segmented<T>;
  static constexpr u32 run = run_for(sizeof(Key) + sizeof(T));
  using KeyTile = Tile<Key, run>;
  using ValueTile = Tile<T, run>;

 public:
  explicit Segments(const Monoid<T>& values)
      : parts_{{values.identity, 0}, [values](const Val<Part>& earlier, const Val<Part>& later) {
                 return Val<Part>{{select(later.heads != 0, later.open,
                                          values.combine(earlier.open, later.open)),
                                   earlier.heads + later.heads}};
               }} {}

  SegmentKernels kernels() const {
    return {sizeof(Key),
            {sizeof(T), ValueTile::size},
            parts_.kernels(),
            {"total_by_key",
             {"keys", "from", "totals"},
             [*this](In<Key> keys, In<T> from, Out<Part> totals) { total(keys, from, totals); }},
            {"scan_by_key",
             {"is_exclusive", "totals", "keys", "from", "to"},
             [*this](Val<u32> is_exclusive, In<Part> totals, In<Key> keys, In<T> from, Out<T> to) {
               scan(is_exclusive, totals, keys, from, to);
             }},
            {"scan_by_key_in_place",
             {"is_exclusive", "totals", "keys", "elements"},
             [*this](Val<u32> is_exclusive, In<Part> totals, In<Key> keys, InOut<T> elements) {
               scan(is_exclusive, totals, keys, elements, elements);
             }},
            {"reduce_by_key",
             {"totals", "keys", "from", "to_keys", "to", "count"},
             [*this](In<Part> totals, In<Key> keys, In<T> from, InOut<Key> to_keys, InOut<T> to,
                     Out<u32> count) { reduce(totals, keys, from, to_keys, to, count); }}};
  }

 private:
  /// A lane's run of a tile.
  struct Run {
    KeyTile key_tile;
    ValueTile value_tile;
    std::vector<Val<Key>> keys;
    std::vector<Val<bool>> is_head;
    std::vector<Val<Part>> through;  ///< From the run's start through each element.
  };

  template <class Elements>
  Run load(const In<Key>& keys, const Elements& from) const {
    Run own;
    own.keys = own.key_tile.load(keys);
    const std::vector<Val<T>> values = own.value_tile.load(from);
    for (u32 step = 0; step < run; ++step) {
      const Val<u32> index = ValueTile::index(step);
      const Val<Key> previous = step == 0 ? keys[index - 1] : own.keys[step - 1];
      const Val<bool> exists = index < keys.size();
      own.is_head.push_back(exists && (index == 0 || own.keys[step] != previous));
      const Val<Part> part{{select(exists, values[step], constant(parts_.identity.open)),
                            convert<u32>(own.is_head.back())}};
      own.through.push_back(step == 0 ? part : parts_.combine(own.through.back(), part));
    }
    return own;
  }

  /// `totals` holds the inclusive scan of the tiles.
  Val<Part> earlier_tiles(const In<Part>& totals) const {
    return select(group_index() == 0, constant(parts_.identity), totals[group_index() - 1]);
  }

  /// Calls `visit(step, before, through)` for each element of the run. Returns the array's total
  /// through this tile.
  template <class Visit>
  Val<Part> each_element(const Run& own, const In<Part>& totals, const Visit& visit) const {
    const auto [earlier_lanes, all] =
        workgroup_exclusive_scan(own.through.back(), earlier_tiles(totals), parts_.combine);
    Var<Part> before = earlier_lanes;
    for (u32 step = 0; step < run; ++step) {
      const Val<Part> through = parts_.combine(earlier_lanes, own.through[step]);
      visit(step, Val<Part>(before), through);
      before = through;
    }
    return all;
  }

  void total(const In<Key>& keys, const In<T>& from, const Out<Part>& totals) const {
    const Val<Part> all = workgroup_reduce(load(keys, from).through.back(), parts_.combine);
    if_(local_index() == 0, [&] { totals[group_index()] = all; });
  }

  template <class Elements>
  void scan(const Val<u32>& is_exclusive, const In<Part>& totals, const In<Key>& keys,
            const Elements& from, const Array<T>& to) const {
    const Run own = load(keys, from);
    each_element(own, totals, [&](u32 step, const Val<Part>& before, const Val<Part>& through) {
      const Val<T> exclusive =
          select(own.is_head[step], constant(parts_.identity.open), before.open);
      own.value_tile.put(local_index() * run + step,
                         select(is_exclusive != 0, exclusive, through.open));
    });
    const Val<u32> first = group_index() * ValueTile::size;
    own.value_tile.store(to, first, from.size() - first);
  }

  /// A head gives its own segment's key, and the result of the segment before it.
  void reduce(const In<Part>& totals, const In<Key>& keys, const In<T>& from,
              const InOut<Key>& to_keys, const InOut<T>& to, const Out<u32>& count) const {
    const Run own = load(keys, from);
    const Val<u32> first = earlier_tiles(totals).heads;
    const Val<Part> all =
        each_element(own, totals, [&](u32 step, const Val<Part>& before, const Val<Part>&) {
          if_(own.is_head[step], [&] {
            own.key_tile.put(before.heads - first, own.keys[step]);
            own.value_tile.put(before.heads - first, before.open);
          });
        });
    own.key_tile.store(to_keys, first, all.heads - first);
    own.value_tile.store(to, first - 1, all.heads - first);  // The guard drops the very first.
    if_(local_index() == 0 && group_index() == group_count() - 1, [&] {
      to[all.heads - 1] = all.open;
      count[0] = all.heads;
    });
  }

  Monoid<Part> parts_;
};

struct Keyed {
  Untyped keys;
  Untyped values;
};

template <class Key, class T>
Keyed keyed(const Buffer<Key>& keys, const Buffer<T>& values) {
  return {untyped(keys), untyped(values)};
}

void scan_by_key(Commands& commands, const SegmentKernels& kernels, const Keyed& from,
                 const Untyped& to, bool is_exclusive);
u64 reduce_by_key(const Device& device, const SegmentKernels& kernels, const Keyed& from,
                  const Keyed& to);
void reduce_by_key(Commands& commands, const SegmentKernels& kernels, const Keyed& from,
                   const Keyed& to, const Buffer<u32>& count);

}  // namespace billow::detail
