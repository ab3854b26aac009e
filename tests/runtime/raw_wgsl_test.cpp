#include <fmt/format.h>

#include "support/samples.hpp"

namespace billow::test {
namespace {

const Device& wgpu() {
  static const Device* const device = new Device(Device::open({.select = "wgpu"}));
  return *device;
}

std::string shader(const std::string& value, const std::string& size = "4") {
  return fmt::format(R"(@group(0) @binding(0) var<storage, read> input: array<u32>;
@group(0) @binding(1) var<storage, read_write> output: array<u32>;
@group(1) @binding(2) var<uniform> sizes: vec4<u32>;
@compute @workgroup_size({}) fn main(@builtin(global_invocation_id) id: vec3<u32>, @builtin(num_workgroups) grid: vec3<u32>) {{
  if (id.x < arrayLength(&output)) {{ output[id.x] = {}; }}
}})",
                     size, value);
}

Data words(std::initializer_list<u32> values) {
  const View all = std::as_bytes(std::span(values));
  return {all.begin(), all.end()};
}

TEST(RawWgsl, TheSameSourceCompilesOnce) {
  const Device device = Device::open({.select = "wgpu"});
  const u64 entries = device.statistics().pipelines.entries;
  for (int run = 0; run < 2; ++run) {
    EXPECT_EQ(device.dispatch_wgsl(shader("input[id.x] + 1u"), words({41, 99}), 8, 4),
              words({42, 100}));
  }
  EXPECT_EQ(device.statistics().pipelines.entries, entries + 1);
}

TEST(RawWgsl, SizesNeedNotBeWholeWords) {
  EXPECT_EQ(wgpu().dispatch_wgsl(shader("input[id.x] + 1u"), bytes({1, 2, 3, 4, 5}), 7),
            bytes({2, 2, 3, 4, 6, 0, 0}));
  EXPECT_EQ(wgpu().dispatch_wgsl(shader("sizes[id.x]"), Data(5), 16), words({5, 4, 0, 0}));
  EXPECT_EQ(wgpu().dispatch_wgsl(shader("sizes[id.x]"), {}, 5), bytes({0, 0, 0, 0, 2}));
  EXPECT_EQ(wgpu().dispatch_wgsl(shader("sizes[id.x]"), {}, 0), Data{});
}

TEST(RawWgsl, TheGridIsRoundedUpToWholeWorkgroups) {
  EXPECT_EQ(wgpu().dispatch_wgsl(shader("grid.x", "1 + 1"), {}, 9, 2),
            bytes({2, 0, 0, 0, 2, 0, 0, 0, 2}));
}

TEST(RawWgsl, MayLeaveAllBindingsOutAndBeSavedOnWindows) {
  EXPECT_EQ(wgpu().dispatch_wgsl("\xEF\xBB\xBF@compute @workgroup_size(8)\r\nfn main() {}\r\n",
                                 Data(3), 4),
            Data(4));
}

TEST(RawWgsl, EachMistakeIsAnErrorAndLeavesTheDeviceUsable) {
  const auto refuses = [](ErrorCode code, const std::string& problem, const std::string& source,
                          u64 size = 4, std::optional<u32> lanes = {}) {
    return fails_with(code, problem, [&] { wgpu().dispatch_wgsl(source, {}, size, lanes); });
  };
  const auto with = [](const std::string& from, const std::string& to) {
    std::string source = shader("input[0].x");
    return source.replace(source.find(from), from.size(), to);
  };
  using enum ErrorCode;
  EXPECT_TRUE(refuses(invalid_argument, "workgroup size is 0", shader("1u"), 4, 0));
  EXPECT_TRUE(refuses(invalid_argument, "the shader's is 4", shader("1u"), 4, 64));
  EXPECT_TRUE(refuses(invalid_argument, "is not known", shader("1u", "1 + 1")));
  EXPECT_TRUE(refuses(limit_exceeded, "65536 workgroups", shader("1u"), 16 << 16));
  EXPECT_TRUE(refuses(limit_exceeded, "output is larger", shader("1u"), ~u64{0}));
  EXPECT_TRUE(refuses(invalid_program, "wgsl:5:", shader("nothing")));
  EXPECT_TRUE(refuses(invalid_program, "`nothing`", shader("nothing")));
  EXPECT_TRUE(refuses(invalid_program, "rejected", shader("1u", "100000")));
  EXPECT_TRUE(refuses(invalid_program, "rejected", "", 4, 1));
  EXPECT_TRUE(refuses(invalid_program, "rejected",
                      with("@binding(0) var<storage, read> input: array<u32>",
                           "@binding(7) var<storage, read> input: array<vec4u>")));
  EXPECT_TRUE(refuses(invalid_program, "16", with("input: array<u32>", "input: array<vec4u>")));
  EXPECT_TRUE(refuses(invalid_program, "not UTF-8", "\xFF\xFE/"));
  EXPECT_TRUE(fails_with(invalid_argument, "does not run WGSL",
                         [] { reference_device().dispatch_wgsl(shader("1u"), {}, 4); }));
  EXPECT_EQ(wgpu().dispatch_wgsl(shader("1u"), {}, 4), words({1}));
}

}  // namespace
}  // namespace billow::test
