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

TEST_P(Algorithms, AgreeWithTheStandardLibrary) {
  for (const u64 length : lengths) {
    expect_as_in_std(device, length);
  }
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
