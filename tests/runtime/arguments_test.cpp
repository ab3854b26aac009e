#include "support/devices.hpp"

namespace billow::test {
namespace {

using testing::Each;
using testing::ElementsAre;

BILLOW_ON_EACH_DEVICE(Arguments);

BILLOW_STRUCT(Line, (u32, slope), (Vec2<u32>, offsets));

const Kernel add_one{"add_one", {"from", "to"}, [](In<u32> from, Out<u32> to) {
                       to[global_index()] = from[global_index()] + 1;
                     }};
const Kernel reverse_four{"reverse_four",
                          {{"from", {.count = 4}}, {"to", {.count = 4}}},
                          {.workgroup_size = 4},
                          [](In<u32> from, InOut<u32> to) {
                            to[local_index()] += from[from.size() - 1 - local_index()];
                          }};
const Kernel two_outputs{
    "two_outputs", {"a", "b"}, {.workgroup_size = 1}, [](Out<u32> a, Out<u32> b) {
      a[0] = 1;
      b[0] = 2;
    }};

TEST_P(Arguments, ResidentOutputsChainWithNoHostTraffic) {
  const Buffer<u32> start = device.upload(std::vector<u32>{1, 2});
  const Statistics before = device.statistics();
  const Buffer<u32> middle =
      device.run(add_one, threads(2), start, device.allocate<u32>(2)).resident<u32>("to");
  device.run(add_one, threads(2), middle, start);
  EXPECT_EQ(device.statistics().uploaded_bytes, before.uploaded_bytes);
  EXPECT_EQ(device.statistics().downloaded_bytes, before.downloaded_bytes);
  EXPECT_THAT(device.read(start), ElementsAre(3, 4));
}

TEST_P(Arguments, ABorrowedOutputIsLeftOnTheDeviceToo) {
  std::vector<u32> host(2);
  const Outputs outputs = device.run(two_outputs, groups(1), host, device.allocate<u32>(1));
  EXPECT_THAT(host, ElementsAre(1, 0));
  EXPECT_EQ(device.read(outputs.resident<u32>("a")), host);
  EXPECT_TRUE(
      fails_with(ErrorCode::invalid_argument, "holds u32", [&] { outputs.resident<f32>("b"); }));
  EXPECT_TRUE(fails_with(ErrorCode::invalid_argument, "does not exist",
                         [&] { outputs.resident<u32>("c"); }));
}

TEST_P(Arguments, BorrowedMemoryIsPaddedWithZerosAndNeverWithOldBytes) {
  const auto dirty_the_pool = [&] {
    const std::array old{device.upload(std::vector<u32>(64, ~0U)),
                         device.upload(std::vector<u32>(64, ~0U))};
  };
  dirty_the_pool();
  std::vector<u32> to{10, 20, 30};
  device.run(reverse_four, groups(1), std::vector<u32>{1, 2}, to);
  EXPECT_THAT(to, ElementsAre(10, 20, 32));

  dirty_the_pool();
  device.run(add_one, threads(1), std::vector(5, std::byte{1}), to);
  EXPECT_THAT(to, ElementsAre(0x01010102, 2, 1));

  dirty_the_pool();
  std::vector<u32> other(2, 7);
  device.run(two_outputs, groups(1), to, other);
  EXPECT_THAT(to, ElementsAre(1, 0, 0));
}

TEST_P(Arguments, AFixedCountSeesOnlyTheStartOfALargerBuffer) {
  const Buffer<u32> to = device.allocate<u32>(6);
  device.run(reverse_four, groups(1), device.upload(std::vector<u32>{1, 2, 3, 4, 5}), to);
  EXPECT_THAT(device.read(to), ElementsAre(4, 3, 2, 1, 0, 0));
}

TEST_P(Arguments, RangesOfOneBufferThatAreApartMayBothBeWritten) {
  const Buffer<u32> both = device.allocate<u32>(65);
  device.run(two_outputs, groups(1), both.slice(64, 1), both.slice(0, 64));
  const std::vector<u32> words = device.read(both);
  EXPECT_EQ(words.front(), 2);
  EXPECT_EQ(words.back(), 1);
}

TEST_P(Arguments, AUniformIsBorrowedOrResident) {
  const Kernel plot{"plot", {"line", "y"}, [](Uniform<Line> line, Out<u32> y) {
                      if_(line.slope != 0, [] { barrier(); });
                      y[global_index()] = line.slope * global_index() + line.offsets.y;
                    }};
  std::vector<u32> y(3);
  device.run(plot, threads(3), Line{2, {9, 5}}, y);
  EXPECT_THAT(y, ElementsAre(5, 7, 9));
  device.run(plot, threads(3), device.upload(std::array{Line{3, {9, 1}}}), y);
  EXPECT_THAT(y, ElementsAre(1, 4, 7));
}

TEST_P(Arguments, AProgramBuiltAtRunTimeTakesAList) {
  constexpr u32 terms = 3;
  const Kernel sum{
      "sum", {.workgroup_size = 1}, [](ir::Builder& builder) {
        const ir::Element word{.fields = {{}}};
        const ir::Value zero = builder.constant(ir::Type::u32, 0);
        ir::Value total = builder.parameter("start", ir::Type::u32);
        for (u32 term = 0; term < terms; ++term) {
          const ir::Memory input = builder.declare({"term", ir::Space::in, word});
          total = builder.emit(ir::Op::add, {total, builder.access(ir::Op::load, {input, zero})});
        }
        builder.access(ir::Op::store, {builder.declare({"total", ir::Space::out, word}), zero},
                       {&total, 1});
      }};
  const std::vector<u32> borrowed{20};
  const std::vector<Argument> list{1000U, borrowed, device.upload(std::array{300U}),
                                   device.upload(std::array{4U}).as<std::byte>(),
                                   device.allocate<u32>(1)};
  EXPECT_THAT(device.read(device.run(sum, groups(1), list).resident<u32>("total")),
              ElementsAre(1324));
}

TEST_P(Arguments, EachMisuseNamesItsBindingAndRecordsNothing) {
  const Buffer<u32> words = device.allocate<u32>(128);
  Commands commands = device.commands();
  const auto refuses = [&](const std::string& problem, const Kernel& kernel, auto&&... arguments) {
    return fails_with(ErrorCode::invalid_argument, problem,
                      [&] { commands.run(kernel, threads(1), arguments...); });
  };
  Buffer<u32> released = words;
  released.release();
  Buffer<u32> moved = words;
  const Buffer<u32> taker = std::move(moved);
  std::vector<u32> host(5);
  const std::vector<u32> constant(1);

  EXPECT_TRUE(refuses("(`to`) of kernel `add_one` is missing", add_one, words));
  EXPECT_TRUE(refuses("pass nothing after argument 1 (`to`)", add_one, host, words, words));
  EXPECT_TRUE(refuses("(`from`) of kernel `add_one` got a buffer that names no memory", add_one,
                      released, words));
  // NOLINTNEXTLINE(bugprone-use-after-move): that is the misuse.
  EXPECT_TRUE(refuses("(`to`) of kernel `add_one` got a buffer that names no memory", add_one, host,
                      moved));
  EXPECT_TRUE(refuses("(`to`) of kernel `add_one` got a buffer from another device", add_one, words,
                      Device::open({.select = "reference"}).allocate<u32>(1)));
  EXPECT_TRUE(refuses("(`to`) of kernel `add_one` holds u32 and got f32", add_one, words,
                      device.allocate<f32>(1)));
  EXPECT_TRUE(
      refuses("(`to`) of kernel `add_one` is a buffer and got a scalar", add_one, words, 1));
  EXPECT_TRUE(
      refuses("(`to`) of kernel `add_one` is written, and got const", add_one, words, constant));
  EXPECT_TRUE(refuses("(`to`) of kernel `reverse_four` needs 16 bytes and got a buffer of 12",
                      reverse_four, constant, words.slice(0, 3)));
  EXPECT_TRUE(refuses("(`to`) of kernel `reverse_four` holds 16 bytes and got 20", reverse_four,
                      words, host));
  EXPECT_TRUE(refuses("(`b`) of kernel `two_outputs` overlaps `a`", two_outputs, words,
                      words.slice(64, 1)));
  EXPECT_TRUE(refuses("(`b`) of kernel `two_outputs` overlaps `a`", two_outputs, host,
                      std::span(host).last(1)));
  EXPECT_TRUE(refuses("only one of them is writable", add_one, words, words));
  EXPECT_TRUE(refuses("starts at byte 2, inside an element", add_one,
                      words.as<std::byte>().slice(2, 4), host));
  EXPECT_TRUE(refuses("end inside an element", add_one, device.allocate<std::byte>(5), words));

  const u64 uploaded = device.statistics().uploaded_bytes;
  commands.run(add_one, threads(128), device.allocate<u32>(0), words);
  commands.submit().wait();
  EXPECT_EQ(device.statistics().uploaded_bytes, uploaded);
  EXPECT_THAT(device.read(words), Each(1));
}

TEST_P(Arguments, SizesPastALimitAreRefused) {
  const auto refuses = [](const std::string& problem, const std::function<void()>& call) {
    return fails_with(ErrorCode::limit_exceeded, problem, call);
  };
  const Limits& limits = device.info().limits;
  std::vector<u32> host(1);
  EXPECT_TRUE(refuses("overflows", [&] { device.allocate<u32>(u64{1} << 62); }));
  EXPECT_TRUE(
      refuses("is larger than", [&] { device.allocate<std::byte>(limits.buffer_bytes + 1); }));
  EXPECT_TRUE(refuses("`add_one` got a grid", [&] {
    device.run(add_one, threads(u64{1} << 33), std::vector<u32>(1), host);
  }));
  // It is refused by its size, before any of it is read.
  const std::span<const u32> too_long(host.data(), (limits.binding_bytes / 4) + 1);
  EXPECT_TRUE(refuses("(`from`) of kernel `add_one` got",
                      [&] { device.run(add_one, threads(1), too_long, host); }));
  device.run(add_one, threads(1), std::vector<u32>{1}, host);
  EXPECT_THAT(host, ElementsAre(2));
}

}  // namespace
}  // namespace billow::test
