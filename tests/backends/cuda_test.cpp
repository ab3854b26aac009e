#include <future>

#include "backends/cuda/compiler.hpp"
#include "backends/cuda/disk_cache.hpp"
#include "backends/cuda/driver.hpp"
#include "stock/process.hpp"
#include "support/random_program.hpp"
#include "support/samples.hpp"

namespace billow::test {
namespace {

namespace fs = std::filesystem;
using testing::ElementsAre;

void expect_compiles(const Kernel& kernel,
                     const std::vector<std::string>& options = {"-arch=sm_90"}) {
  const std::string source = explain(kernel, Listing::cuda, reference_device().info().limits);
  EXPECT_THAT(
      cuda::Compiler::find(/*driver_major=*/13, /*architecture=*/90).compile(source, options),
      testing::StartsWith("\177ELF"))
      << kernel.name();
}

using Nvrtc = testing::TestWithParam<std::size_t>;
INSTANTIATE_TEST_SUITE_P(InHalves, Nvrtc, testing::Values(0, 1));

TEST_P(Nvrtc, CompilesEveryBuiltInKernelWithNoGpu) {
  const std::vector<Kernel> kernels = built_in_kernels();
  for (std::size_t number = GetParam(); number < kernels.size(); number += 2) {
    expect_compiles(kernels[number]);
  }
}

TEST_P(Nvrtc, CompilesRandomProgramsForIndirectGrids) {
  for (u64 seed = 0; seed < 10; ++seed) {
    expect_compiles(random_program(seed, GetParam() == 0, reference_device().info().limits),
                    {"-arch=sm_75", "-DBILLOW_INDIRECT"});
  }
}

TEST(Cuda, HintsReachEveryWidthOfAccess) {
  const BindingOptions once{.hints = {.read_once = true, .write_once = true}};
  const Kernel move{"move",
                    {{"words", once}, {"halves", once}, {"wide", once}},
                    [](InOut<u32> words, InOut<f16> halves, InOut<Vec2<f64>> wide) {
                      Bytes(words).store8(local_index(), Bytes(words).load8(group_index()));
                      halves[local_index()] = halves[group_index()];
                      wide[local_index()] = wide[group_index()];
                    }};
  const std::string source = explain(move, Listing::cuda, reference_device().info().limits);
  for (const std::string place : {"((u8*)words_0)", "halves_1", "wide_2"}) {
    EXPECT_THAT(source, testing::HasSubstr("load_once(&" + place));
    EXPECT_THAT(source, testing::HasSubstr("store_once(&" + place));
  }
  expect_compiles(move);
}

class KernelCache : public testing::Test {
 protected:
  std::string get(const std::string& key, const fs::path& in = "cache") {
    return cuda::DiskCache(folder / in).get(key, [&] {
      ++made;
      return key + std::string(5000, '\0');
    });
  }
  fs::path only_entry() const {
    const std::vector<fs::path> all(fs::directory_iterator(folder / "cache"), {});
    EXPECT_EQ(all.size(), 1);
    return all.at(0);
  }

  stock::TemporaryFolder folder;
  std::atomic<int> made = 0;
};

TEST_F(KernelCache, MakesEachKeyOnce) {
  const std::string first = get("a");
  EXPECT_EQ(get("a"), first);
  EXPECT_NE(get("b"), first);
  EXPECT_EQ(made, 2);
}

TEST_F(KernelCache, MakesADamagedEntryAgain) {
  const std::string whole = get("a");
  Data flipped = stock::read_file(only_entry());
  flipped[2000] ^= std::byte{1};
  for (const View damaged : {View(flipped), View(flipped).first(100), View()}) {
    stock::write_file(only_entry(), damaged);
    made = 0;
    EXPECT_EQ(get("a"), whole);
    EXPECT_EQ(get("a"), whole);
    EXPECT_EQ(made, 1);
  }
}

TEST_F(KernelCache, WorksWhereItCannotWrite) {
  stock::write_file(folder / "file", {});
  EXPECT_EQ(get("a", "file/below"), get("a"));
}

TEST_F(KernelCache, IsSharedByRacingWriters) {
  std::vector<std::future<std::string>> results(8);
  std::ranges::generate(results,
                        [&] { return std::async(std::launch::async, [&] { return get("a"); }); });
  for (std::future<std::string>& result : results) {
    EXPECT_EQ(result.get().size(), 5001);
  }
  EXPECT_EQ(fs::file_size(only_entry()), 32 + 5001);
}

/// CUDA runs two long kernels side by side, unless one writes what the other uses.
TEST(Cuda, KeepsTheOrderOfLongKernelsThatShareABuffer) {
  // With a sum in place of the XOR, the optimiser of lavapipe 26 runs out of memory.
  const auto mix = [](u32 word) {
    for (u32 step = 0; step < 800; ++step) {
      word = (word * 33) ^ step;
    }
    return word;
  };
  const Kernel kernel("mix", {"from", "to"}, [&](In<u32> from, Out<u32> to) {
    Var<u32> word = from[from.size() - 1 - global_index()];
    for (u32 step = 0; step < 800; ++step) {
      word = (word * 33) ^ step;
    }
    to[global_index()] = word;
  });
  const Device& device = best_device();
  const u32 count = device.info().kind == DeviceKind::gpu ? 1 << 22 : 256;
  const Buffer<u32> a = device.upload(std::vector<u32>(count, 1));
  const Buffer<u32> b = device.allocate<u32>(count);
  const Buffer<u32> c = device.allocate<u32>(count);
  const Buffer<u32> d = device.allocate<u32>(count);
  Commands commands = device.commands();
  // The second reads what the first writes, and the third overwrites that. Only the third and the
  // fourth may run side by side.
  for (const auto& [from, to] : {std::pair{a, b}, {b, c}, {d, b}, {c, a}, {a, d}}) {
    commands.run(kernel, threads(count), from, to);
  }
  commands.submit();
  EXPECT_THAT(device.read(b), testing::Each(mix(0U)));
  EXPECT_THAT(device.read(d), testing::Each(mix(mix(mix(mix(1U))))));
}

TEST(Cuda, SaysWhyItIsAbsentOrIsPreferred) {
  if (Device::list().at(0).backend == "cuda") {
    EXPECT_EQ(Device::open({.select = "auto"}).info().backend, "cuda");
  } else {
    EXPECT_THAT(Device::absences(), ElementsAre(testing::MatchesRegex("cuda: .*Fix: .*")));
    EXPECT_TRUE(fails_with(ErrorCode::no_device, "no GPU was found",
                           [] { Device::open({.select = "cuda"}); }));
  }
  std::array<u32, 1> host{};
  EXPECT_TRUE(fails_with(ErrorCode::invalid_argument, "open the device `cuda`",
                         [&] { reference_device().wrap(host.data(), 1); }));
}

TEST(Cuda, DoesNotReuseMemoryWhoseAddressTheCallerHas) {
  const Device& device = best_device();
  if (device.info().backend != "cuda") {
    GTEST_SKIP() << "the device is not CUDA";
  }
  device.trim();
  const u64 before = device.statistics().device_bytes;
  device.address(device.allocate<u32>(1000));
  EXPECT_EQ(device.statistics().device_bytes, before);
}

TEST(Cuda, WorksOnTheCallersMemoryAndStream) {
  if (best_device().info().backend != "cuda") {
    GTEST_SKIP() << "the device is not CUDA";
  }
  const auto context = std::make_shared<cuda::Context>(cuda::Driver::start(), 0);
  const cuda::Driver& driver = context->driver;
  const cuda::Context::Scope scope(*context);
  const auto stream =
      context->make(driver.create_stream, driver.destroy_stream, cuda::stream_non_blocking);
  const auto memory = context->make(driver.allocate, driver.free, 16);
  const Device device = Device::open({.select = "cuda", .cuda_stream = stream.get()});

  const Data compressed = encode(Format::zstd, bytes_of("billow"));
  const Buffer<std::byte> input = device.upload(compressed);
  std::byte* const inside = static_cast<std::byte*>(memory.get()) + 3;
  const Buffer<std::byte> output = device.wrap(inside, 6, memory);
  EXPECT_EQ(device.address(output), inside);
  Commands commands = device.commands();
  BatchDecoder(device, {.format = Format::zstd})
      .record(commands, input, std::array{Chunk{{0, input.size()}, {0, 6}}}, output,
              device.allocate<ChunkResult>(1));

  // The stream alone orders these three.
  std::string host(12, '?');
  driver.check(driver.fill(memory.get(), 0x2E2E2E2E, 4, stream.get()));
  commands.submit();
  driver.check(driver.copy(host.data(), memory.get(), host.size(), stream.get()));
  device.commands().submit().wait();
  EXPECT_EQ(host, "...billow...");
  EXPECT_TRUE(fails_with(ErrorCode::invalid_argument, "is not in the memory of",
                         [&] { device.wrap(std::as_writable_bytes(std::span(host)).data(), 4); }));
}

}  // namespace
}  // namespace billow::test
