#include <cmath>
#include <cstring>
#include <numeric>

#include "support/faulty_device.hpp"
#include "support/samples.hpp"

namespace billow::test {
namespace {

BILLOW_ON_EACH_DEVICE(Sorts);

BILLOW_STRUCT(Triple, (u32, a), (u32, b), (u32, c));

/// Any bits at all, with many repeats, among them the ends of the range.
template <class Key>
std::vector<Key> keys_of(u64 count) {
  using Range = std::numeric_limits<Key>;
  std::vector<Key> common{0, 1, Range::max(), Range::lowest(), Range::denorm_min()};
  for (const Key key : {Key{0}, Key{1}, Range::infinity(), Range::quiet_NaN()}) {
    common.insert(common.end(), {key, static_cast<Key>(-key)});
  }
  std::mt19937_64 random(count);
  std::vector<Key> keys(count);
  for (Key& key : keys) {
    const u64 bits = random();
    std::memcpy(&key, &bits, sizeof key);
    key = random() % 4 == 0 ? common[random() % common.size()] : key;
  }
  return keys;
}

template <class T>
bool same_bits(const std::vector<T>& one, const std::vector<T>& other) {
  return std::ranges::equal(std::as_bytes(std::span(one)), std::as_bytes(std::span(other)));
}

template <class Key, class Value = u32>
void expect_as_in_std(const Device& device, const std::vector<Key>& keys) {
  std::vector<Value> values(keys.size());
  std::ranges::generate(
      std::as_writable_bytes(std::span(values)),
      [random = std::mt19937(1)]() mutable { return static_cast<std::byte>(random()); });
  std::vector<u32> order(keys.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, [&](u32 one, u32 other) {
    return keys[one] < keys[other] || (!std::isnan(keys[one]) && std::isnan(keys[other]));
  });
  std::vector<Key> sorted_keys;
  std::vector<Value> sorted_values;
  for (const u32 index : order) {
    sorted_keys.push_back(keys[index]);
    sorted_values.push_back(values[index]);
  }
  const Buffer<Key> resident_keys = device.upload(keys);
  const Buffer<Value> resident_values = device.upload(values);
  sort_by_key(device, resident_keys, resident_values);
  EXPECT_TRUE(same_bits(device.read(resident_keys), sorted_keys)) << keys.size();
  EXPECT_TRUE(same_bits(device.read(resident_values), sorted_values)) << keys.size();
}

TEST_P(Sorts, AreStableAroundTheSizeOfATile) {
  for (const u64 count : {0, 1, 6144, 6145}) {
    expect_as_in_std(device, keys_of<u32>(count));
  }
}

TEST(Sorts, OrderEachTypeOfKeyAndMoveValuesOfAnySize) {
  expect_as_in_std<i32, Triple>(best_device(), keys_of<i32>(9000));
  expect_as_in_std<f32, u64>(best_device(), keys_of<f32>(9000));
  expect_as_in_std<u64, Vec4<u32>>(best_device(), keys_of<u64>(9000));
  expect_as_in_std<i64, i16>(best_device(), keys_of<i64>(9000));
  expect_as_in_std<f64, u8>(best_device(), keys_of<f64>(9000));
}

TEST_P(Sorts, LeaveAloneWhatLiesAroundASlice) {
  const Buffer<f64> keys = device.upload(std::vector<f64>{9, 3, -1, 2, -9});
  const Buffer<u8> values = device.upload(std::vector<u8>{0, 1, 2, 3, 4, 5, 6});
  sort_by_key(device, keys.slice(1, 3), values.slice(3, 3));
  EXPECT_THAT(device.read(keys), testing::ElementsAre(9, -1, 2, 3, -9));
  EXPECT_THAT(device.read(values), testing::ElementsAre(0, 1, 2, 4, 5, 3, 6));
}

/// Sorted, the keys count up in threes.
TEST(Sorts, TakeManyKeysWithoutValues) {
  std::vector<u32> keys(300'007);
  std::ranges::generate(keys, [next = 0U]() mutable { return next += 3; });
  const std::vector<u32> sorted = keys;
  std::ranges::shuffle(keys, std::mt19937(1));
  const Buffer<u32> resident = best_device().upload(keys);
  sort(best_device(), resident);
  EXPECT_TRUE(best_device().read(resident) == sorted);
}

TEST(Sorts, RefuseWhatTheyCannotSort) {
  const auto faults = std::make_shared<Faults>();
  faults->binding_bytes = 48 << 10;
  const Device device = faulty_device(faults);
  const Buffer<u32> keys = device.allocate<u32>(20'000);
  EXPECT_TRUE(fails_with(ErrorCode::limit_exceeded, "a sort got an array of 80000 bytes",
                         [&] { sort(device, keys); }));
  EXPECT_TRUE(fails_with(ErrorCode::invalid_argument, "5 keys and 4 values",
                         [&] { sort_by_key(device, keys.slice(0, 5), device.allocate<f32>(4)); }));
}

}  // namespace
}  // namespace billow::test
