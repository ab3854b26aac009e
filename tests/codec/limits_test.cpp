/// Input that is too much for one dispatch still decodes, in several.

#include "stock/slow.hpp"
#include "support/batch.hpp"

namespace billow::test {
namespace {

ChunkResult recorded(Format format, View chunk, u64 slot_bytes) {
  const Device& device = best_device();
  const Buffer<ChunkResult> result = device.allocate<ChunkResult>(1);
  Commands commands = device.commands();
  BatchDecoder(device, {.format = format})
      .record(commands, device.upload(chunk), std::array{Chunk{{0, chunk.size()}, {0, slot_bytes}}},
              device.allocate<std::byte>(slot_bytes), result);
  commands.submit();
  return device.read(result).at(0);
}

Data gzip_with_name(u64 name_bytes, View original) {
  return joined({bytes({0x1F, 0x8B, 8, 8, 0, 0, 0, 0, 0, 3}), Data(name_bytes, std::byte{'n'}),
                 bytes({0}), View(encode(Format::gzip, original)).subspan(10)});
}

TEST(Limits, InputThatIsBuiltToBeSlowDecodesAsAChunkAndAsAStream) {
  for (const stock::SlowInput& kind : stock::slow_inputs()) {
    SCOPED_TRACE(kind.name);
    const Data input = kind.make(kind.units / 200);
    Data original((3 * input.size()) + 100);
    original.resize(stock::decode(kind.format, input, original).value_or(1));
    EXPECT_TRUE(same(decompress(best_device(), input, {.format = kind.format}), original));
    TestBatch batch;
    batch.add_valid(input, original);
    batch.run(best_device(), {.format = kind.format});
  }
}

TEST(Limits, AWaveTakesAQuarterOfTheBudgetInInputThoughItNeedsNoScratch) {
  const Data chunk = gzip_with_name(10'000, text(1));
  TestBatch batch;
  for (u32 number = 0; number < 60; ++number) {
    batch.add_valid(chunk, text(1));
  }
  const auto waves = [&](u64 memory) {
    const std::vector<KernelTime> times = best_device().profile(
        [&] { batch.run(best_device(), {.format = Format::gzip, .memory = memory}); });
    return std::ranges::count(times, "report_jobs", &KernelTime::kernel);
  };
  EXPECT_EQ(waves(4 << 20), 1);
  EXPECT_EQ(waves(1 << 20), 3);
}

TEST(Limits, AChunkOfTooManyBlocksIsLeftByRecordAndStreamedByRun) {
  Data input = bytes({0x28, 0xB5, 0x2F, 0xFD, 0, 0x38});
  input.resize(input.size() + (3 * 270'000));
  append(input, bytes({0x09, 0, 0, 'z'}));
  EXPECT_EQ(recorded(Format::zstd, input, 1), (ChunkResult{ChunkStatus::over_limit, 0}));
  TestBatch batch;
  batch.add_valid(input, bytes_of("z"));
  batch.run(best_device(), {.format = Format::zstd});
}

TEST(Limits, AChunkThatIsStreamedGetsTheStatusThatAnyOtherWould) {
  // The third member's name is too long for a span that might be false.
  const Data original = joined({text(100'000), noise(30'000), text(3000)});
  const Data whole = joined({encode(Format::gzip, text(100'000)),
                             encode(Format::gzip, noise(30'000), {.level = 0}),
                             gzip_with_name(30'000, text(3000))});
  ASSERT_EQ(recorded(Format::gzip, whole, original.size()).status, ChunkStatus::over_limit);
  Data damaged = whole;
  damaged.end()[-5] ^= std::byte{1};
  TestBatch batch;
  batch.add_valid(whole, original);
  batch.add(whole, original.size() - 1);
  batch.add(View(whole).first(whole.size() - 1), original.size());
  batch.add(damaged, original.size());
  batch.run(best_device(), {.format = Format::gzip});
  EXPECT_EQ(batch.results[1].status, ChunkStatus::too_big);
  EXPECT_EQ(batch.results[2].status, ChunkStatus::truncated);
  EXPECT_EQ(batch.results[3].status, ChunkStatus::bad_checksum);
  EXPECT_THAT(
      BatchDecoder(best_device(), {.format = Format::gzip})
          .sizes(whole, std::array{Extent{0, whole.size()}}),
      testing::ElementsAre(ChunkResult{ChunkStatus::ok, static_cast<u32>(original.size())}));
}

TEST(Limits, ASpanThatIsTiredEndsItsSlab) {
  // The first span alone reads such names, and three are too much for it.
  const Data member = gzip_with_name(900'000, text(10));
  const Data input = joined({member, member, member, member});
  EXPECT_EQ(recorded(Format::gzip, input, 40).status, ChunkStatus::over_limit);
  EXPECT_TRUE(
      same(decompress(best_device(), input), joined({text(10), text(10), text(10), text(10)})));
}

TEST(Limits, AGzipNameOfMoreThanAMebibyteIsRefused) {
  EXPECT_TRUE(same(decompress(best_device(), gzip_with_name((1 << 20) - 1, text(9))), text(9)));
  EXPECT_TRUE(fails_with(ErrorCode::limit_exceeded, "1 MiB",
                         [] { decompress(best_device(), gzip_with_name(1 << 20, text(9))); }));
}

TEST(Limits, AnLz4LengthThatNoSlabCouldHoldIsRefused) {
  const Data input = joined({bytes({0x1F, 'a', 1, 0}), Data(1'100'000, std::byte{0xFF}),
                             bytes({0, 0x50, 1, 2, 3, 4, 5})});
  EXPECT_TRUE(fails_with(ErrorCode::limit_exceeded, "one block", [&] {
    decompress(best_device(), input, {.format = Format::lz4_block, .memory = 1 << 20});
  }));
}

}  // namespace
}  // namespace billow::test
