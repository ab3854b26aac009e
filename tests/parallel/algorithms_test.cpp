#include <numeric>

#include "support/faulty_device.hpp"
#include "support/samples.hpp"

namespace billow::test {
namespace {

BILLOW_ON_EACH_DEVICE(Algorithms);

/// The map from x to `scale * x + shift`. Their composition does not commute.
BILLOW_STRUCT(Affine, (u32, scale), (u32, shift));

Affine then(const Affine& earlier, const Affine& later) {
  return {earlier.scale * later.scale, (earlier.shift * later.scale) + later.shift};
}

const Operator<Affine> compose{
    {1, 0}, [](const Val<Affine>& earlier, const Val<Affine>& later) {
      return Val<Affine>{{earlier.scale * later.scale, earlier.shift * later.scale + later.shift}};
    }};
const Operator<u32> sum{0, std::plus{}};
const Filter<u32> thirds{[](const Val<u32>& x) { return x % 3 == 0; }};

/// Around the sizes of a run, of a tile, and of a few.
constexpr std::array lengths{0, 1, 7, 1791, 1792, 1793, 3840, 3841, 20'000};

std::vector<u32> numbers(u64 count) {
  std::vector<u32> values(count);
  std::ranges::generate(values, std::mt19937(count));
  return values;
}

void expect_as_in_std(const Device& device, u64 length) {
  SCOPED_TRACE(length);
  std::vector<Affine> maps;
  for (const u32 number : numbers(length)) {
    maps.push_back({number | 1, number >> 7});
  }
  const Buffer<Affine> from = device.upload(maps);
  const Buffer<Affine> to = device.allocate<Affine>(length);
  EXPECT_EQ(reduce(device, from, compose),
            std::accumulate(maps.begin(), maps.end(), Affine{1, 0}, then));

  std::vector<Affine> expected(length);
  std::inclusive_scan(maps.begin(), maps.end(), expected.begin(), then);
  inclusive_scan(device, from, to, compose);
  EXPECT_TRUE(device.read(to) == expected);
  std::exclusive_scan(maps.begin(), maps.end(), expected.begin(), Affine{1, 0}, then);
  exclusive_scan(device, from, from, compose);
  EXPECT_TRUE(device.read(from) == expected);

  std::vector<u32> values = numbers(length);
  const Buffer<u32> all = device.upload(values);
  std::erase_if(values, [](u32 x) { return x % 3 != 0; });
  const Buffer<u32> kept = device.allocate<u32>(values.size());
  EXPECT_EQ(compact(device, all, kept, thirds), values.size());
  EXPECT_TRUE(device.read(kept) == values);
}

void expect_histogram(const Device& device, u64 length, u32 bins) {
  const std::vector<u32> values = numbers(length);
  std::vector<u64> expected(bins + 3);
  for (const u32 value : values) {
    ++expected[value % (bins + 3)];
  }
  expected.resize(bins);
  const Bins<u32> remainders{bins, [=](const Val<u32>& x) { return x % (bins + 3); }};
  EXPECT_EQ(histogram(device, device.upload(values), remainders), expected) << length;
}

/// The segments have `mean_length` elements on average, and their keys recur.
void expect_segments(const Device& device, u64 length, u32 mean_length) {
  SCOPED_TRACE(testing::Message() << length << " in segments of " << mean_length);
  std::vector<i32> keys;
  std::vector<Affine> maps;
  std::vector<Affine> before;
  std::vector<Affine> through;
  std::vector<i32> segment_keys;
  std::vector<Affine> totals;
  for (const u32 number : numbers(length)) {
    if (keys.empty() || number % mean_length == 0) {
      segment_keys.push_back(-static_cast<i32>(segment_keys.size() % 3));
      totals.push_back(compose.identity());
    }
    keys.push_back(segment_keys.back());
    maps.push_back({number | 1, number >> 7});
    before.push_back(totals.back());
    totals.back() = then(totals.back(), maps.back());
    through.push_back(totals.back());
  }
  const Buffer<i32> by = device.upload(keys);
  const Buffer<Affine> from = device.upload(maps);
  const Buffer<i32> to_keys = device.allocate<i32>(totals.size());
  const Buffer<Affine> to_totals = device.allocate<Affine>(totals.size());
  EXPECT_EQ(reduce_by_key(device, by, from, to_keys, to_totals, compose), totals.size());
  EXPECT_TRUE(device.read(to_keys) == segment_keys);
  EXPECT_TRUE(device.read(to_totals) == totals);

  const Buffer<Affine> to = device.allocate<Affine>(length);
  inclusive_scan_by_key(device, by, from, to, compose);
  EXPECT_TRUE(device.read(to) == through);
  exclusive_scan_by_key(device, by, from, from, compose);
  EXPECT_TRUE(device.read(from) == before);
}

TEST_P(Algorithms, AgreeWithTheStandardLibrary) {
  for (const u64 length : lengths) {
    expect_as_in_std(device, length);
  }
}

/// Works on all but the ends of an array, with each key for two elements.
template <class T>
void expect_sums_of_slices(const Device& device, T step) {
  constexpr u64 length = 4000;
  const Operator<T> add{0, std::plus{}};
  const Buffer<T> from = device.upload(std::vector<T>(length + 2, step)).slice(1, length);
  const Buffer<T> whole = device.allocate<T>(length + 4);
  const Buffer<T> to = whole.slice(3, length);
  std::vector<T> expected(whole.size());
  std::vector<T> keys(length + 1);
  for (u64 index = 0; index < length; ++index) {
    expected[3 + index] = static_cast<T>(step * static_cast<T>(index + 1));
    keys[1 + index] = expected[3 + (index / 2)];
  }
  EXPECT_EQ(reduce(device, from, add), expected[2 + length]);
  inclusive_scan(device, from, to, add);
  EXPECT_TRUE(device.read(whole) == expected);

  const Buffer<T> to_keys = device.allocate<T>(length).slice(1, length / 2);
  EXPECT_EQ(reduce_by_key(device, device.upload(keys).slice(1, length), from, to_keys, to, add),
            length / 2);
  EXPECT_TRUE(std::ranges::equal(device.read(to_keys), std::span(expected).subspan(3, length / 2)));
  std::ranges::fill(std::span(expected).subspan(3, length / 2), static_cast<T>(step + step));
  EXPECT_TRUE(device.read(whole) == expected);

  EXPECT_EQ(compact(device, from, to, Filter<T>{[=](const Val<T>& x) { return x == step; }}),
            length);
  std::ranges::fill(std::span(expected).subspan(3, length), step);
  EXPECT_TRUE(device.read(whole) == expected);
}

/// A software driver takes many seconds to compile a tile's narrow stores.
TEST(Algorithms, TakeSlicesOfNarrowTypes) {
  const bool has_gpu = best_device().info().kind == DeviceKind::gpu;
  expect_sums_of_slices<u8>(has_gpu ? best_device() : reference_device(), 3);
}

TEST(Algorithms, TakeSlicesOfWideTypes) {
  const Limits& limits = best_device().info().limits;
  const Device& device = limits.int64 && limits.float64 ? best_device() : reference_device();
  expect_sums_of_slices<u64>(device, 0x1'8000'0001);
  expect_sums_of_slices<i64>(device, -0x1'8000'0001);
  expect_sums_of_slices<f64>(device, 0x1.000000001p0);
}

TEST_P(Algorithms, ScanAndReduceEachSegment) {
  for (const auto& [length, mean_length] :
       {std::pair{0, 1}, {1, 1}, {1280, 1}, {1281, 1}, {3000, 4}, {9000, 3000}}) {
    expect_segments(device, length, mean_length);
  }
}

TEST_P(Algorithms, RecordIntoOneListThatCanBeReplayed) {
  const Buffer<u32> values = device.allocate<u32>(6);
  const Buffer<u32> sums = device.allocate<u32>(6);
  const Buffer<u32> kept = device.allocate<u32>(3);
  const Buffer<u32> keys = device.allocate<u32>(6);
  const Buffer<u32> totals = device.allocate<u32>(6);
  const std::array results{device.allocate<u32>(1), device.allocate<u32>(1),
                           device.allocate<u32>(1), device.allocate<u32>(2)};
  Commands commands = device.commands();
  sort(commands, values);
  inclusive_scan(commands, values, sums, sum);
  reduce(commands, values, sum, results[0]);
  compact(commands, values, kept, thirds, results[1]);
  reduce_by_key(commands, values, values, keys, totals, sum, results[2]);
  histogram(commands, values, Bins<u32>{2, [](const Val<u32>& x) { return x % 2; }}, results[3]);
  const auto replay_on = [&](const std::vector<u32>& input) {
    device.write(values, input);
    commands.replay().wait();
    std::vector<u32> all;
    for (const Buffer<u32>& result : results) {
      std::ranges::copy(device.read(result), std::back_inserter(all));
    }
    return all;
  };
  using testing::ElementsAre;
  EXPECT_THAT(replay_on({1, 1, 1, 1, 1, 1}), ElementsAre(6, 0, 1, 0, 6));
  EXPECT_THAT(replay_on({9, 2, 3, 2, 3, 1}), ElementsAre(20, 3, 4, 2, 4));
  EXPECT_THAT(device.read(sums), ElementsAre(1, 3, 5, 8, 11, 20));
  EXPECT_THAT(device.read(kept), ElementsAre(3, 3, 9));
  EXPECT_THAT(device.read(totals.slice(0, 4)), ElementsAre(1, 4, 6, 9));
  EXPECT_TRUE(fails_with(ErrorCode::trap, "fit the destination` failed with value 4",
                         [&] { replay_on({3, 3, 3, 3, 1, 1}); }));
}

TEST_P(Algorithms, RecordTheResultsOfNoElements) {
  const Buffer<Affine> total = device.allocate<Affine>(1);
  const Buffer<u32> count = device.upload(std::array{7U});
  Commands commands = device.commands();
  reduce(commands, device.allocate<Affine>(0), compose, total);
  compact(commands, device.allocate<u32>(0), device.allocate<u32>(0), thirds, count);
  commands.submit();
  EXPECT_EQ(device.read(total)[0], compose.identity());
  EXPECT_EQ(device.read(count)[0], 0);
}

TEST_P(Algorithms, CountFewBinsOrMany) {
  for (const u32 bins : {0, 1, 300, 5000}) {
    expect_histogram(device, 9000, bins);
  }
  expect_histogram(device, 0, 4);
}

TEST_P(Algorithms, RefuseADestinationThatIsTooShort) {
  const Buffer<u32> zeros = device.allocate<u32>(100);
  const Buffer<u32> few = device.allocate<u32>(99);
  EXPECT_TRUE(fails_with(ErrorCode::invalid_argument, "100 elements do not fit",
                         [&] { inclusive_scan(device, zeros, few, sum); }));
  EXPECT_TRUE(fails_with(ErrorCode::invalid_argument, "100 elements do not fit",
                         [&] { compact(device, zeros, few, thirds); }));
  EXPECT_TRUE(fails_with(ErrorCode::invalid_argument, "100 keys and 99 values",
                         [&] { inclusive_scan_by_key(device, zeros, few, few, sum); }));
  const Buffer<u32> distinct = device.upload(numbers(100));
  EXPECT_TRUE(fails_with(ErrorCode::invalid_argument, "100 elements do not fit",
                         [&] { reduce_by_key(device, distinct, distinct, zeros, few, sum); }));
}

TEST(Algorithms, DoNotDependOnTheSubgroupSize) {
  for (const u32 size : {4, 128}) {
    expect_as_in_std(Device::open({.select = "reference", .reference = {size, size}}), 5000);
  }
}

TEST(Algorithms, TakeMoreTilesThanOneTileHasElements) {
  expect_as_in_std(best_device(), (1792 * 1792) + 5);
}

TEST(Algorithms, TakeMoreThanOneBindingHolds) {
  const auto faults = std::make_shared<Faults>();
  faults->binding_bytes = 48 << 10;
  const Device device = faulty_device(faults, true);
  expect_as_in_std(device, 30'000);
  expect_histogram(device, 30'000, 10);
}

}  // namespace
}  // namespace billow::test
