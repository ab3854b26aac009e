#include <xxhash.h>

#include "support/devices.hpp"

namespace billow::test {
namespace {

using testing::ElementsAre;

const Kernel sample{
    "sample",
    {"scale", "shape", {"from", {.hints = {.read_once = true}}}, {"bins", {.count = 16}}, "to"},
    [](Val<f32>, Uniform<Vec2<u32>> shape, In<Vec4<f32>>, InOut<u32>, Out<i32>) {
      const SharedArray<u32> tile("tile", 8);
      check(shape.x != 0, "wide");
      check(shape.y != 0, "high");
      check(shape.x != 1, "wide");
    }};

auto summary(const BindingInfo& binding) {
  return std::tuple(binding.name, binding.group.value_or(9), binding.slot.value_or(9),
                    binding.access, binding.memory, ir::name_of(binding.element),
                    binding.count.value_or(0),
                    std::string(binding.is_output ? "o" : "") +
                        (binding.keeps_contents ? "k" : "") + (binding.is_internal ? "i" : ""));
}

TEST(Reflection, ListsEachBindingAndTrap) {
  using enum Access;
  using enum MemoryKind;
  using Row = decltype(summary({}));
  const Reflection found = reflect(sample);
  std::vector<Row> rows;
  std::ranges::transform(found.bindings, std::back_inserter(rows), summary);
  EXPECT_THAT(rows, ElementsAre(Row{"shape", 0, 0, read, uniform, "vec2<u32>", 1, "k"},
                                Row{"from", 0, 1, read, storage, "vec4<f32>", 0, "k"},
                                Row{"bins", 0, 2, read_write, storage, "u32", 16, "ok"},
                                Row{"to", 0, 3, read_write, storage, "i32", 0, "o"},
                                Row{"trap", 0, 4, read_write, storage, "u32", 4, "i"},
                                Row{"arguments", 1, 0, read, uniform, "Arguments", 1, "i"},
                                Row{"tile", 9, 9, read_write, workgroup, "u32", 8, "i"}));
  EXPECT_EQ(found.bindings[1].hints, Hints{.read_once = true});
  EXPECT_THAT(found.arguments, ElementsAre("scale", "shape", "from", "bins", "to"));
  EXPECT_THAT(found.parameters, ElementsAre(ir::Field{"scale", ir::Type::f32}));
  EXPECT_THAT(found.traps, ElementsAre(TrapInfo{"wide", 1}, TrapInfo{"high", 2}));
}

TEST(Reflection, AFingerprintIsStable) {
  constexpr std::string_view layout =
      "ruv[1]u32u32;rsv[0]f32f32f32f32;ws[16]u32;ws[0]i32;ws[4]u32;";
  EXPECT_EQ(reflect(sample).fingerprint, XXH64(layout.data(), layout.size(), 0));
}

TEST(Reflection, EqualLayoutsAreShared) {
  const Kernel first{"first", {"a", "b"}, [](In<u32> a, Out<u32> b) { b[global_index()] = a[0]; }};
  const Kernel second{
      "second", {"x", "y"}, [](In<u32> x, Out<u32> y) { y[global_index()] = x[1]; }};
  const Kernel other{"other", {"a", "b"}, [](In<f32>, Out<u32>) {}};
  EXPECT_EQ(reflect(first).fingerprint, reflect(second).fingerprint);
  EXPECT_NE(reflect(first).fingerprint, reflect(other).fingerprint);

  const Device device = Device::open({.select = "wgpu"});
  const Buffer<u32> from = device.allocate<u32>(2);
  const Buffer<u32> to = device.allocate<u32>(1);
  device.run(first, threads(1), from, to);
  const Statistics before = device.statistics();
  device.run(second, threads(1), from, to);
  EXPECT_EQ(device.statistics().layouts.misses, before.layouts.misses);
  EXPECT_EQ(device.statistics().bind_groups.hits, before.bind_groups.hits + 1);
}

}  // namespace
}  // namespace billow::test
