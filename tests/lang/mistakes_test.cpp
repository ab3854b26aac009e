/// C++ that looks right, and so must either be right or be refused at its own line.

#include "support/devices.hpp"

namespace billow::test {
namespace {

using testing::ElementsAre;
using Body = std::function<void(InOut<u32>)>;

BILLOW_ON_EACH_DEVICE(Habits);

std::vector<u32> after(const Device& device, const Body& body) {
  std::vector<u32> o{1, 2, 3};
  device.run(Kernel{"habit", {"o"}, {.workgroup_size = 1}, body}, groups(1), o);
  return o;
}

/// The error must name the line that the call starts on, or one of the next two.
void expect_refused(const std::string& words, const Body& body,
                    Location where = Location::current()) {
  const auto line = [&](u32 later) {
    return "mistakes_test.cpp:" + std::to_string(where.line() + later) + ":";
  };
  using testing::HasSubstr;
  EXPECT_THAT([&] { after(reference_device(), body); },
              testing::ThrowsMessage<Error>(testing::AllOf(
                  HasSubstr(words),
                  testing::AnyOf(HasSubstr(line(0)), HasSubstr(line(1)), HasSubstr(line(2))))));
}

BILLOW_STRUCT(Pair, (u32, key), (Vec2<u32>, rest));

TEST_P(Habits, StdSwapSwaps) {
  const auto variables = [](InOut<u32> o) {
    Var<u32> a = o[0];
    Var<u32> b = o[1];
    for_(0, o[2], [&](const Val<u32>&) { if_(a != b, [&] { std::swap(a, b); }); });
    o[0] = a;
    o[1] = b;
  };
  EXPECT_THAT(after(device, variables), ElementsAre(2, 1, 3));

  const auto places = [](InOut<u32> o) {
    auto a = o[0];
    auto b = o[2];
    std::swap(a, b);
  };
  EXPECT_THAT(after(device, places), ElementsAre(3, 2, 1));

  const auto aggregates = [](InOut<u32> o) {
    Var<Pair> a = constant(Pair{4, {5, 6}});
    Var<Pair> b;
    Var<Vec2<u32>> c = constant(Vec2<u32>{7, 8});
    Var<Vec2<u32>> d;
    std::swap(a, b);
    std::swap(c, d);
    std::swap(d.x, d.y);
    o[0] = b.rest.y + a.key;
    o[1] = d.x + c.x;
    o[2] = d.y;
  };
  EXPECT_THAT(after(device, aggregates), ElementsAre(6, 8, 7));
}

TEST_P(Habits, AnAutoCopyThatIsOnlyReadHoldsTheValue) {
  const auto swap = [](InOut<u32> o) {
    auto t = o[0];
    o[0] = o[1];
    o[1] = t;
  };
  EXPECT_THAT(after(device, swap), ElementsAre(2, 1, 3));

  const auto in_a_loop = [](InOut<u32> o) {
    const auto first = o[0];
    for_(0, o.size(), [&](const Val<u32>& i) { o[i] -= first; });
  };
  EXPECT_THAT(after(device, in_a_loop), ElementsAre(0, 1, 2));

  const auto aggregates = [](InOut<u32> o) {
    const PrivateArray<Pair> pairs("pairs", 1);
    pairs[0].key = 7;
    Var<Vec2<u32>> v = constant(Vec2<u32>{5, 6});
    const auto pair = pairs[0];
    const auto x = v.x;
    pairs[0] = constant(Pair{});
    v = constant(Vec2<u32>{});
    o[0] = pair.key;
    o[1] = Val<Pair>(pair).key;
    o[2] = x;
  };
  EXPECT_THAT(after(device, aggregates), ElementsAre(7, 7, 5));
}

TEST_P(Habits, ARefOrACopyThatIsWrittenStaysThePlace) {
  const auto body = [](InOut<u32> o) {
    const Ref<u32> place = o[0];
    auto sum = o[1];
    o[0] = 10;
    o[1] = 20;
    sum += place;
    std::vector<Var<u32>> grown;
    while (grown.size() < 5) {  // Growing moves them.
      grown.emplace_back(grown.size());
    }
    grown[0] += sum;
    o[2] = grown[0];
  };
  EXPECT_THAT(after(device, body), ElementsAre(10, 30, 30));
}

TEST_P(Habits, ConstantsAndBodiesThatAreRightAreLetBe) {
  const auto body = [](InOut<u32> o) {
    o[0] = (o[0] + -2) & ~3;
    if_(o[0] != -1, [&] { return atomic_add(o[1], 5); });
    if_(o[1] == 7, [&] { return o[2] = 9; });
  };
  EXPECT_THAT(after(device, body), ElementsAre(0xFFFFFFFC, 7, 9));
}

// clang-format off
TEST(Mistakes, AReturnedValueIsRefused) {
  expect_refused("returns a value", [](InOut<u32> o) { if_(o[0] == 1, [&] { return o[1] + 1; }); });
  expect_refused("returns a value", [](InOut<u32> o) { if_(o[0] == 1, [] {}).else_([&] { return o[1]; }); });
  expect_refused("returns a value", [](InOut<u32>) { for_(0, 4, [](const Val<u32>&) { return false; }); });
}

TEST(Mistakes, ALoopThatCountsDownOrStartsBelowZeroIsRefused) {
  expect_refused("negative step. Fix: count up", [](InOut<u32>) { for_(9, 0, -1, [](const Val<u32>&) {}); });
  expect_refused("-1 does not fit u32", [](InOut<u32>) { for_(-1, 2, [](const Val<u32>&) {}); });
}

TEST(Mistakes, AConstantThatDoesNotFitIsRefused) {
  expect_refused("4294967296 does not fit u32", [](InOut<u32> o) { o[0] += u64{1} << 32; });
  expect_refused("-1 does not fit u32, so `lt`", [](InOut<u32> o) { break_if(o[0] > -1); });
  expect_refused("-2 does not fit u32, so `div`", [](InOut<u32> o) { o[0] /= -2; });
  expect_refused("3000000000 does not fit i32", [](InOut<u32> o) { min(bitcast<i32>(o[0]), 3'000'000'000); });
  expect_refused("256 does not fit u8", [](InOut<u32> o) { convert<u8>(o[0]) + 256; });
  expect_refused("100000 does not fit f16", [](InOut<u32> o) { convert<f16>(o[0]) * 1e5F; });
}

TEST(Mistakes, ABadSwitchOrFormatIsRefused) {
  expect_refused("the same label", [](InOut<u32> o) { switch_(o[0]).case_({1, 2}, [] {}).case_(2, [] {}); });
  expect_refused("format of `print_`", [](InOut<u32> o) { print_("{} {}", o[0]); });
}

TEST(Mistakes, AnErrorInsideTheLibraryNamesTheCallersLine) {
  expect_refused("undefined", [](InOut<u32> o) { o[0] = Bytes(SharedArray<u32>("fresh", 2)).load16(3); });
  expect_refused("shared memory", [](InOut<u32>) { Bytes(PrivateArray<u32>("own", 1)).merge(0, 1, 1); });
  expect_refused("only part", [](InOut<u32> o) { if_(o[0] == 1, [&] { workgroup_scan(o[1]); }); });
  expect_refused("only part", [](InOut<u32> o) { if_(o[0] == 1, [&] { workgroup_any(true); }); });
  expect_refused("only part", [](InOut<u32> o) { o[0] == 1 || [] { return workgroup_any(true); }; });
}

TEST(Mistakes, AssigningBothEndsOfAMoveIsRefused) {
  // NOLINTNEXTLINE(bugprone-use-after-move): that is the mistake.
  expect_refused("moved from", [](InOut<u32>) { Var<u32> a; Var<u32> b = std::move(a); a = 1; b += 1; });
}
// clang-format on

}  // namespace
}  // namespace billow::test
