/// Narrow and wide types, in registers and in memory, and slices that start anywhere.

#include <cmath>
#include <cstring>
#include <numeric>

#include "support/devices.hpp"

namespace billow::test {
namespace {

using testing::ElementsAre;

BILLOW_ON_EACH_DEVICE(Types);

template <class T>
std::vector<T> counting(std::size_t count, T first = 0) {
  std::vector<T> all(count);
  std::iota(all.begin(), all.end(), first);
  return all;
}

TEST_P(Types, NarrowIntegersWrapAndFloatsSaturateToThem) {
  const auto result = [&]<class T>(T a, const auto& apply) {
    return applied(device, std::vector{a}, apply).at(0);
  };
  EXPECT_EQ(result(u8{200}, [](Val<u8> x) { return x + 100; }), 44);
  EXPECT_EQ(result(i8{-128}, [](Val<i8> x) { return x / -1; }), -128);
  EXPECT_EQ(result(i16{-32768}, [](Val<i16> x) { return x >> 17; }), -16384);
  EXPECT_EQ(result(i8{-3}, [](Val<i8> x) { return convert<u16>(x); }), 65533);
  EXPECT_EQ(result(300.0F, [](Val<f32> x) { return convert<u8>(x); }), 255);
  EXPECT_EQ(result(-300.0F, [](Val<f32> x) { return convert<i8>(x); }), -128);
}

TEST(Halves, RoundToNearestEvenOnTheHost) {
  for (const auto& [value, bits] : {std::pair{1.0F, 0x3C00},
                                    {-2.0F, 0xC000},
                                    {65504.0F, 0x7BFF},
                                    {65519.9F, 0x7BFF},
                                    {65520.0F, 0x7C00},
                                    {0x1p-24F, 1},
                                    {0x1p-25F, 0},
                                    {0x1.8p-24F, 2},
                                    {0x1.002p0F, 0x3C00},
                                    {0x1.006p0F, 0x3C02},
                                    {0.1F, 0x2E66}}) {
    EXPECT_EQ(f16(value).bits, bits) << value;
  }
  EXPECT_EQ(bf16(3.14159265F).bits, 0x4049);
  EXPECT_EQ(static_cast<f32>(bf16(0x1.03p0F)), 0x1.04p0F);
  EXPECT_TRUE(std::isnan(static_cast<f32>(f16(NAN))));
}

template <class Half>
void expect_exact_conversions(const Device& device) {
  std::vector<Half> all;
  std::vector<f32> wide;
  std::vector<f32> around_ties;
  for (u32 bits = 0; bits < 0x10000; bits += device.info().kind == DeviceKind::reference ? 61 : 1) {
    const auto half = std::bit_cast<Half>(static_cast<u16>(bits));
    const auto next = std::bit_cast<Half>(static_cast<u16>(bits + 1));
    const auto tie = static_cast<f32>((f64{static_cast<f32>(half)} + static_cast<f32>(next)) / 2);
    if (!std::isnan(tie)) {
      all.push_back(half);
      wide.push_back(static_cast<f32>(half));
      around_ties.insert(around_ties.end(),
                         {std::nextafter(tie, 0.0F), tie, std::nextafter(tie, 2 * tie)});
    }
  }
  EXPECT_TRUE(applied(device, all, [](Val<Half> x) { return convert<f32>(x); }) == wide);
  EXPECT_TRUE(applied(device, around_ties, [](Val<f32> x) { return convert<Half>(x); }) ==
              std::vector<Half>(around_ties.begin(), around_ties.end()));
}

TEST_P(Types, HalvesConvertExactlyAndRoundEachResult) {
  expect_exact_conversions<f16>(device);
  expect_exact_conversions<bf16>(device);
  EXPECT_THAT(applied(device, std::vector{f16(2048.0F), f16(6.0F)},
                      [](Val<f16> x) { return sqrt((x + 1.0F + 1.0F) * 2.0F); }),
              ElementsAre(f16(64.0F), f16(4.0F)));
}

TEST_P(Types, ANarrowStoreSparesItsNeighbours) {
  const Kernel odd_ones{"odd_ones",
                        {"add", "bytes", "pairs"},
                        [](Val<u8> add, InOut<u8> bytes, InOut<Vec2<i8>> pairs) {
                          if_(global_index() % 3 != 0, [&] {
                            bytes[global_index()] += add;
                            pairs[global_index()] = -pairs[global_index()];
                          });
                        }};
  std::vector<u8> bytes = counting<u8>(1001);
  std::vector<Vec2<i8>> pairs(5, {1, -2});
  device.run(odd_ones, threads(bytes.size()), 7, bytes, pairs);
  for (u32 at = 0; at < bytes.size(); ++at) {
    ASSERT_EQ(bytes[at], static_cast<u8>(at + (at % 3 != 0 ? 7 : 0))) << at;
  }
  const Vec2<i8> kept{1, -2};
  const Vec2<i8> negated{-1, 2};
  EXPECT_THAT(pairs, ElementsAre(kept, negated, negated, kept, negated));
}

BILLOW_STRUCT(Inner, (i16, depth), (u8, flag));
BILLOW_STRUCT(Record, (u8, tag), (Inner, inner), (i8, last), (i32, least), (f32, sum),
              (f16, weight));

TEST_P(Types, StructsHaveTheHostsPadding) {
  const Kernel update{"update",
                      {"given", "records"},
                      {.workgroup_size = 8},
                      [](Uniform<Record> given, InOut<Record> records) {
                        atomic_min(records[1].least, -convert<i32>(local_index()));
                        atomic_add(records[1].sum, convert<f32>(given.weight));
                        if_(local_index() == 0, [&] { records[0] = given; });
                        if_(local_index() == 1, [&] { records[1].inner.flag += given.tag; });
                        if_(local_index() == 2, [&] { records[1].last = given.last; });
                      }};
  const Record given{1, {-2, 3}, -4, 5, 6, f16(0.5F)};
  std::vector<Record> records(2, {9, {8, 7}, 6, 5, 4, f16(3.0F)});
  device.run(update, groups(1), given, records);
  EXPECT_THAT(records, ElementsAre(given, Record{9, {8, 8}, -4, -7, 8, f16(3.0F)}));
}

BILLOW_STRUCT(Account, (u32, number), (i64, balance), (f64, rate));

TEST_P(Types, WideOnesAreCapabilities) {
  const Kernel pay{"pay",
                   {"amount", "factor", "accounts"},
                   [](Val<i64> amount, Val<f64> factor, InOut<Account> accounts) {
                     accounts[global_index()].balance -= amount;
                     accounts[global_index()].rate *= factor;
                   }};
  EXPECT_TRUE(fails_with(ErrorCode::invalid_program, "lacks f64. Fix: ask `target().float64`",
                         [&] { reflect(pay, {.int64 = true}); }));
  if (!device.info().limits.float64) {
    GTEST_SKIP() << "the device has no f64";
  }
  std::vector<Account> accounts{{1, 5, 0.1}, {2, -5, 1e300}};
  device.run(pay, threads(2), i64{1} << 40, 1 + 0x1p-40, accounts);
  EXPECT_THAT(accounts, ElementsAre(Account{1, 5 - (i64{1} << 40), 0.1 * (1 + 0x1p-40)},
                                    Account{2, -5 - (i64{1} << 40), 1e300 * (1 + 0x1p-40)}));
  EXPECT_THAT(applied(device, std::vector{1.0, -2.0}, [](Val<f64> x) { return x * (1.0 / 3); }),
              ElementsAre(1.0 / 3, -2.0 / 3));
}

TEST_P(Types, AtomicsTakeFloatsAndWhereTheyExistSixtyFourBits) {
  const Kernel sum{"sum", {"total"}, [](Out<f32> total) { atomic_add(total[0], 0.25F); }};
  std::vector<f32> total(1);
  device.run(sum, threads(1024), total);
  EXPECT_THAT(total, ElementsAre(256));

  const Kernel wide{"wide", {"accounts"}, [](InOut<Account> accounts) {
                      atomic_add(accounts[0].balance, -(i64{1} << 32));
                      atomic_min(accounts[1].balance, -convert<i64>(global_index()) << 32);
                      atomic_add(accounts[0].rate, 0x1p-40);
                      atomic_store(accounts[1].rate, atomic_load(accounts[2].rate));
                    }};
  std::vector<Account> accounts(3, {0, 1, 1});
  accounts[2].rate = 0.1;
  if (!device.info().limits.atomics64) {
    EXPECT_TRUE(fails_with(ErrorCode::invalid_program, "this device lacks",
                           [&] { device.run(wide, groups(2), accounts); }));
    return;
  }
  device.run(wide, groups(2), accounts);
  EXPECT_EQ(accounts[0], (Account{0, 1 - (i64{512} << 32), 1 + 0x1p-31}));
  EXPECT_EQ(accounts[1], (Account{0, -(i64{511} << 32), 0.1}));
}

/// Copies between slices of two buffers, and checks that all else is as it was.
template <class T>
void expect_slices_work(const Device& device, const std::function<T(u32)>& make) {
  const Kernel copy{"copy", {"from", "to"}, [](In<T> from, Out<T> to) {
                      to[global_index()] = from[global_index() + 1];
                    }};
  std::vector<T> source;
  std::ranges::transform(counting<u32>(400, 1), std::back_inserter(source), make);
  const Buffer<T> from = device.upload(source);
  for (const auto& [first, target] : {std::pair{1, 0}, {0, 3}, {258, 389}}) {
    std::vector<T> expected(source.size(), make(0));
    const Buffer<T> to = device.upload(expected);
    device.run(copy, threads(20), from.slice(first, 10), to.slice(target, 11));
    std::fill_n(std::copy_n(source.begin() + first + 1, 9, expected.begin() + target), 2, T{});
    EXPECT_TRUE(device.read(to) == expected) << sizeof(T) << " bytes, from " << first;
  }
}

BILLOW_STRUCT(Rgb, (u8, r), (u8, g), (u8, b));
BILLOW_STRUCT(Triple, (u32, a), (f32, b), (i32, c));

TEST_P(Types, ASliceStartsAtAnyElement) {
  const auto byte = [](u32 x) { return static_cast<u8>(x + 99); };
  expect_slices_work<u8>(device, byte);
  expect_slices_work<bf16>(device, [](u32 x) { return bf16(static_cast<f32>(x) - 0.5F); });
  expect_slices_work<u32>(device, [](u32 x) { return ~x; });
  expect_slices_work<Vec4<u32>>(device, [](u32 x) { return Vec4<u32>{x, 1, 2, ~x}; });
  expect_slices_work<Vec4<u16>>(device, [&](u32 x) { return Vec4<u16>{byte(x), 1, 2, 0xFFFF}; });
  expect_slices_work<Rgb>(device, [&](u32 x) { return Rgb{byte(x), 1, byte(3 * x)}; });
  expect_slices_work<Triple>(device, [](u32 x) { return Triple{x, 0.5F, -1}; });
}

TEST_P(Types, SlicesMayShareAWordOrBeAUniformOrHaveAFixedCount) {
  const Kernel mark{
      "mark",
      {"triple", {"left", {.count = 2}}, "right"},
      {.bounds = Bounds::trap},
      [](Uniform<Triple> triple, Out<u8> left, Out<u8> right) {
        if_(local_index() < left.size(), [&] { left[local_index()] = convert<u8>(triple.a); });
        if_(local_index() < right.size(), [&] { right[local_index()] = convert<u8>(triple.c); });
      }};
  const Buffer<u8> bytes = device.allocate<u8>(7);
  device.run(mark, groups(1), device.upload(std::array{Triple{}, Triple{5, 0, 6}}).slice(1, 1),
             bytes.slice(1, 4), bytes.slice(3, 3));
  EXPECT_THAT(device.read(bytes), ElementsAre(0, 5, 5, 6, 6, 6, 0));
}

template <class T>
void expect_bytes_match_the_host(const Device& device) {
  const Kernel move{"move",
                    {"at", "from", "to"},
                    {.workgroup_size = 1},
                    [](Val<u32> at, In<T> from, InOut<T> to) {
                      const Bytes in(from);
                      const Bytes out(to);
                      out.store8(at, in.load8(at + 1));
                      out.store16(at + 2, in.load16(at));
                      out.store32(at + 5, in.load32(at + 3));
                      out.store64(at + 10, in.load64(at + 2));
                      out.store128(at + 19, in.load128(at + 21));
                      out.store128(~0U - at, in.load128(at));
                    }};
  for (u32 at = 0; at < 6; ++at) {
    std::vector<u8> from = counting<u8>(36, 1);
    std::vector<u8> to(36, 0xEE);
    std::vector<u8> expected = to;
    device.run(move, groups(1), at, std::as_bytes(std::span(from)),
               std::as_writable_bytes(std::span(to)));
    from.resize(64);
    expected.resize(64);
    for (const auto& [target, source, count] :
         {std::array{0, 1, 1}, {2, 0, 2}, {5, 3, 4}, {10, 2, 8}, {19, 21, 16}}) {
      std::memcpy(&expected[at + target], &from[at + source], count);
    }
    expected.resize(to.size());
    EXPECT_EQ(to, expected) << "at " << at;
  }
}

TEST_P(Types, BytesWorkAtEveryAlignmentAndStopAtTheEnd) {
  expect_bytes_match_the_host<u32>(device);
  expect_bytes_match_the_host<u8>(device);
}

TEST_P(Types, BytesTouchNoWordThatTheyDoNotNeed) {
  const Kernel last{"last",
                    {"at", "words"},
                    {.workgroup_size = 1, .bounds = Bounds::trap},
                    [](Val<u32> at, InOut<u32> words) {
                      const PrivateArray<u32> own("own", 1);
                      Bytes(own).store16(1, Bytes(words).load32(at) + Bytes(words).load16(at + 2));
                      Bytes(words).store16(at + 1, Bytes(own).load16(1));
                    }};
  std::vector<u32> words{0, 0x04030201};
  device.run(last, groups(1), 4, words);
  EXPECT_THAT(words, ElementsAre(0, 0x04060401));
  EXPECT_TRUE(fails_with(ErrorCode::trap, "types_test.cpp",
                         [&] { device.run(last, groups(1), 5, words); }));
}

}  // namespace
}  // namespace billow::test
