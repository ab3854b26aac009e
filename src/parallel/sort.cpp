/// A radix sort that takes a byte of the keys in each pass, from the least significant up. A pass
/// counts the digits of each tile, scans those counts, and moves each key to its place
/// in a second buffer. No workgroup waits for another.
///
/// Keys and values move as plain words, so those of 64 bits need no capability of the device.

#include "billow/sort.hpp"

#include "parallel/digit_ranks.hpp"
#include "parallel/sizes.hpp"
#include "parallel/sum.hpp"

namespace billow::detail {
namespace {

using parallel::DigitRanks;
using Words = std::vector<Val<u32>>;

constexpr u32 lanes = DigitRanks::lanes;
constexpr u32 rounds = DigitRanks::rounds;
constexpr u32 tile_size = DigitRanks::tile_size;
static_assert(lanes == KernelOptions{}.workgroup_size);

constexpr u32 sign_bit = 0x80000000;

/// The words of an unsigned number that has the key's place in the order. The low word is first.
Words as_unsigned(KeyKind kind, const Words& key) {
  if (kind == KeyKind::unsigned_integer) {
    return key;
  }
  const bool is_long = key.size() == 2;
  const auto words = [&](const Val<u32>& low, const Val<u32>& high) {
    return is_long ? Words{low, high} : Words{high};
  };
  const Val<u32> low = is_long ? key.front() : 0;
  if (kind == KeyKind::signed_integer) {
    return words(low, key.back() ^ sign_bit);
  }
  // A float's magnitude is added to the middle of the range, or taken from it.
  const Val<u32> magnitude = key.back() & ~sign_bit;
  const Val<u32> borrow = min(low, 1);
  const Val<bool> is_negative = key.back() >= sign_bit;
  const Val<bool> is_nan = magnitude + borrow > (is_long ? 0x7FF00000 : 0x7F800000);
  return words(select(is_nan, ~0U, select(is_negative, 0 - low, low)),
               select(is_nan, ~0U,
                      select(is_negative, sign_bit - magnitude - borrow, sign_bit + magnitude)));
}

/// `Bits` is `u32` or `Vec2<u32>`. `counts` has the first digit's count in each tile, then the
/// second digit's, and so on.
template <class Bits>
BILLOW_ARGUMENTS(Count, (Val<u32>, shift), (In<Bits>, keys), (Out<u32>, counts));

/// `starts` is the exclusive scan of the counts. A value is `units` of a `Unit`.
template <class Bits, class Unit>
BILLOW_ARGUMENTS(Scatter, (Val<u32>, shift), (In<u32>, starts), (In<Bits>, keys),
                 (Out<Bits>, to_keys), (Val<u32>, units), (In<Unit>, values),
                 (Out<Unit>, to_values));

template <class Bits>
Words words_of(const Val<Bits>& bits) {
  if constexpr (is_vector<Bits>) {
    return {bits.x, bits.y};
  } else {
    return {convert<u32>(bits)};
  }
}

template <class Bits>
Val<Bits> bits_from(const Words& words) {
  if constexpr (is_vector<Bits>) {
    return {{words.front(), words.back()}};
  } else {
    return convert<Bits>(words.front());
  }
}

Val<u32> digit_of(KeyKind kind, const Words& key, const Val<u32>& shift) {
  const Words number = as_unsigned(kind, key);
  return (select(shift < 32, number.front(), number.back()) >> shift) & 0xFF;
}

/// This lane's word of the counts: it looks after the digit that equals its number.
Val<u32> own_count() {
  return local_index() * group_count() + group_index();
}

/// The place of a lane's key in a round, when neighbouring lanes take neighbouring keys.
Val<u32> in_order(u32 round) {
  return round * lanes + local_index();
}

template <class Bits>
void count(KeyKind kind, const Parameters<Count<Bits>>& in) {
  const Val<u32> first = group_index() * tile_size;
  Words digits;
  digits.reserve(rounds);
  for (u32 round = 0; round < rounds; ++round) {
    digits.push_back(digit_of(kind, words_of(in.keys[first + in_order(round)]), in.shift));
  }
  const SharedArray<u32> own("own", DigitRanks::radix);
  own[local_index()] = 0;
  barrier();
  for (u32 round = 0; round < rounds; ++round) {
    if_(in_order(round) < in.keys.size() - first, [&] { atomic_add(own[digits[round]], 1); });
  }
  barrier();
  in.counts[own_count()] = own[local_index()];
}

/// One unit of each element that this lane ranks.
template <class Unit>
std::vector<Words> load(const In<Unit>& from, const Val<u32>& units = 1, const Val<u32>& unit = 0) {
  std::vector<Words> loaded;
  for (u32 round = 0; round < rounds; ++round) {
    const Val<u32> index = group_index() * tile_size + DigitRanks::source(round);
    loaded.push_back(words_of(from[index * units + unit]));
  }
  return loaded;
}

/// Sorts what was loaded by way of workgroup memory, and returns the lane's share `in_order`.
std::vector<Words> exchange(const SharedArray<u32>& tile, const DigitRanks& ranks,
                            const std::vector<Words>& loaded) {
  std::vector<Words> sorted(rounds);
  for (u32 word = 0; word < loaded.front().size(); ++word) {
    barrier();
    for (u32 round = 0; round < rounds; ++round) {
      tile.unchecked(ranks.place(round)) = loaded[round][word];
    }
    barrier();
    for (u32 round = 0; round < rounds; ++round) {
      sorted[round].emplace_back(tile[in_order(round)]);
    }
  }
  return sorted;
}

/// Sorts a tile in workgroup memory first, so that neighbouring lanes write neighbouring keys.
template <class Bits, class Unit, bool has_values>
void scatter(KeyKind kind, const Parameters<Scatter<Bits, Unit>>& in) {
  const Val<u32> size = in.keys.size() - group_index() * tile_size;
  const Val<u32> start = in.starts[own_count()];
  const std::vector<Words> loaded = load(in.keys);
  Words digits;
  digits.reserve(rounds);
  for (u32 round = 0; round < rounds; ++round) {
    // What lies past the array's end stays at the tile's end.
    digits.push_back(
        select(DigitRanks::source(round) < size, digit_of(kind, loaded[round], in.shift), 0xFF));
  }
  const SharedArray<u32> tile("tile", tile_size);
  const DigitRanks ranks(digits, tile);
  // For each digit, from a key's place in the sorted tile to its index in the output.
  const SharedArray<u32> distances("distances", DigitRanks::radix);
  distances[local_index()] = start - ranks.first_place();

  const std::vector<Words> keys = exchange(tile, ranks, loaded);
  Words indices;
  for (u32 round = 0; round < rounds; ++round) {
    indices.push_back(in_order(round) + distances[digit_of(kind, keys[round], in.shift)]);
    if_(in_order(round) < size,
        [&] { in.to_keys.unchecked(indices[round]) = bits_from<Bits>(keys[round]); });
  }
  if constexpr (has_values) {
    for_(0, in.units, [&](const Val<u32>& unit) {
      const std::vector<Words> values = exchange(tile, ranks, load(in.values, in.units, unit));
      for (u32 round = 0; round < rounds; ++round) {
        if_(in_order(round) < size, [&] {
          in.to_values.unchecked(indices[round] * in.units + unit) = bits_from<Unit>(values[round]);
        });
      }
    });
  }
}

/// The kernels for each kind of key. Left alone, a compiler gives some so many registers that
/// only one workgroup fits on a multiprocessor.
template <class Arguments, class Body>
std::array<TypedKernel<Arguments>, 3> for_each_kind(const char* name, Body body) {
  const auto kernel = [&](KeyKind kind) {
    return TypedKernel<Arguments>(name, {.resident_groups = 2}, std::bind_front(body, kind));
  };
  return {kernel(KeyKind::unsigned_integer), kernel(KeyKind::signed_integer),
          kernel(KeyKind::floating)};
}

/// The passes are an even number, so the last one writes to the caller's buffers.
template <class Bits, class Unit, bool has_values = true>
void record_passes(Commands& commands, KeyKind kind, Untyped keys, Untyped values) {
  static const auto counters = for_each_kind<Count<Bits>>("sort_count", count<Bits>);
  static const auto scatterers =
      for_each_kind<Scatter<Bits, Unit>>("sort_scatter", scatter<Bits, Unit, has_values>);
  const Device device = commands.device();
  const u64 size = keys.size() / sizeof(Bits);
  const u64 units = values.size() / size / sizeof(Unit);
  const Grid grid = groups(parallel::parts_of(size, tile_size));
  const auto counts = device.allocate<u32>(DigitRanks::radix * grid.count, Contents::undefined);
  Untyped to_keys = device.allocate<std::byte>(keys.size(), Contents::undefined);
  Untyped to_values = device.allocate<std::byte>(values.size(), Contents::undefined);
  for (u32 shift = 0; shift < 8 * sizeof(Bits); shift += 8) {
    commands.run(counters.at(static_cast<u32>(kind)), grid, {shift, keys, counts});
    exclusive_scan(commands, counts, counts, parallel::sum());
    commands.run(scatterers.at(static_cast<u32>(kind)), grid,
                 {shift, counts, keys, to_keys, units, values, to_values});
    std::swap(keys, to_keys);
    std::swap(values, to_values);
  }
}

template <class Bits>
void sort_as(Commands& commands, KeyKind kind, const Untyped& keys,
             const std::optional<Column>& values) {
  const auto is_made_of = [&](u64 unit_bytes) {
    return values->element_bytes % unit_bytes == 0 && values->bytes.offset() % unit_bytes == 0;
  };
  if (!values) {
    record_passes<Bits, u32, false>(commands, kind, keys, keys.slice(0, 0));
  } else if (is_made_of(sizeof(Vec2<u32>))) {
    record_passes<Bits, Vec2<u32>>(commands, kind, keys, values->bytes);
  } else if (is_made_of(sizeof(u32))) {
    record_passes<Bits, u32>(commands, kind, keys, values->bytes);
  } else if (is_made_of(sizeof(u16))) {
    record_passes<Bits, u16>(commands, kind, keys, values->bytes);
  } else {
    record_passes<Bits, u8>(commands, kind, keys, values->bytes);
  }
}

}  // namespace

void radix_sort(Commands& commands, KeyKind kind, const Column& keys,
                const std::optional<Column>& values) {
  const u64 size = keys.bytes.size() / keys.element_bytes;
  parallel::require_one_binding(commands.device(), keys.bytes, "a sort");
  if (values) {
    parallel::require_value_for_each_key(size, values->bytes.size() / values->element_bytes);
    parallel::require_one_binding(commands.device(), values->bytes, "a sort");
  }
  if (size > 0) {
    (keys.element_bytes == sizeof(u32) ? sort_as<u32> : sort_as<Vec2<u32>>)(commands, kind,
                                                                            keys.bytes, values);
  }
}

}  // namespace billow::detail
