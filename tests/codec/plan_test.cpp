/// Plans are plain values, which are made and checked here with no device.

#include "codec/batch/plan.hpp"

#include "codec/batch/device_table.hpp"
#include "codec/batch/direct.hpp"
#include "codec/batch/extents.hpp"
#include "codec/stream/slab_sizes.hpp"
#include "support/samples.hpp"

namespace billow::test {
namespace {

using namespace codec;

DeviceInfo large_gpu() {
  DeviceInfo device;
  device.limits.binding_bytes = u64{4} << 30;
  device.limits.workgroup_size = 1024;
  device.limits.multiprocessor_bytes = 228 << 10;
  return device;
}

/// Chunks that follow each other, with the given sizes of input and of slot.
std::vector<Chunk> chunks_of(u64 count, const std::function<std::pair<u64, u64>(u64)>& sizes) {
  std::vector<Chunk> chunks;
  Chunk last;
  for (u64 number = 0; number < count; ++number) {
    const auto [input, slot] = sizes(number);
    last = chunks.emplace_back(Extent{end_of(last.input), input}, Extent{end_of(last.slot), slot});
  }
  return chunks;
}

/// Also checks that no wave needs more scratch than the batch's plan has said.
std::vector<PlannedWave> plan(const Parser& parser, std::span<const Chunk> chunks, u64 memory,
                              const DeviceInfo& device, Sizing sizing = Sizing::worst_case) {
  const std::vector<u32> numbers = in_order_of(chunks, &Chunk::input);
  const BatchPlan batch(parser, device,
                        {.memory = memory,
                         .sizing = sizing,
                         .chunks = chunks,
                         .numbers = numbers,
                         .input_offset = 3});
  std::vector<PlannedWave> waves;
  ScratchSizes most = batch.most_scratch();
  for (std::size_t number = 0; number < batch.waves(); ++number) {
    most.grow_to(waves.emplace_back(batch.wave(number)).plan.sizes);
  }
  EXPECT_TRUE(waves.size() == 1 || most.bytes() == batch.most_scratch().bytes());
  return waves;
}

std::vector<PlannedWave> plan(Format format, std::span<const Chunk> chunks, u64 memory,
                              const DeviceInfo& device = large_gpu()) {
  return plan(*row_of(format).parser, chunks, memory, device);
}

TEST(Plans, GiveEachChunkOneJobAndScratchOfItsOwnUnderTheBudget) {
  constexpr u64 budget = 64 << 20;
  std::mt19937 random(1);
  const std::vector<Chunk> chunks = chunks_of(2000, [&](u64) {
    const u64 slot = random() % (u64{2} << random() % 20);
    return std::pair(slot / (1 + (random() % 9)), slot);
  });
  for (const Format format : {Format::gzip, Format::zstd, Format::lz4_block}) {
    for (const Sizing sizing : {Sizing::worst_case, Sizing::likely}) {
      std::vector<int> jobs(chunks.size());
      for (const auto& [wave, input, output] :
           plan(*row_of(format).parser, chunks, budget, large_gpu(), sizing)) {
        EXPECT_LE(wave.sizes.bytes(), budget);
        u64 sequences = 0;
        for (const Job& job : wave.jobs) {
          jobs.at(job.chunk) += 1;
          ASSERT_EQ(job.input_begin % 256, (3 + chunks[job.chunk].input.offset) % 256);
          ASSERT_EQ(job.input_end - job.input_begin, chunks[job.chunk].input.size);
          ASSERT_EQ(job.first.sequences,
                    std::exchange(sequences, sequences + job.room.sequences + 1));
        }
        EXPECT_EQ(wave.sizes.sequences,
                  wave.setup.arena == OutputSizes{} ? sequences : wave.setup.arena.sequences);
      }
      EXPECT_THAT(jobs, testing::Each(1)) << format;
    }
  }
}

TEST(Plans, HaveFewEvenWavesWithTheLongestJobsFirst) {
  const std::vector<Chunk> chunks = chunks_of(16384, [](u64 number) {
    return std::pair<u64, u64>(number % 2 == 0 ? 10'000 : 20'000, 64 << 10);
  });
  const Parser& parser = *row_of(Format::deflate).parser;
  const std::vector<PlannedWave> waves = plan(parser, chunks, 1 << 30, large_gpu(), Sizing::likely);
  EXPECT_LT(waves.size(), plan(parser, chunks, 1 << 30, large_gpu()).size());
  const std::vector<Job>& last = waves.back().plan.jobs;
  EXPECT_GT(last.size(), waves.front().plan.jobs.size() * 9 / 10);
  EXPECT_EQ(last.front().input_end - last.front().input_begin, 20'000);
  EXPECT_EQ(last.back().input_end - last.back().input_begin, 10'000);
}

TEST(Plans, ShareOutOnlyTheJobsThatAreALargePartOfTheirWave) {
  const std::vector<Chunk> chunks = chunks_of(3000, [](u64 number) {
    return number == 1234 ? std::pair<u64, u64>(8 << 20, 16 << 20)
                          : std::pair<u64, u64>(2000, 4000);
  });
  const WavePlan wave = plan(Format::lz4_block, chunks, 1 << 30).at(0).plan;
  EXPECT_EQ(wave.large_jobs, 1);
  EXPECT_EQ(wave.spread_jobs, 1);
  EXPECT_EQ(wave.jobs[0].chunk, 1234);
  EXPECT_GT(wave.jobs[0].spans, 500);
  EXPECT_EQ(wave.sizes.spans, wave.jobs[0].spans + 2999);
}

TEST(Plans, SplitMoreJobsOfAFormatThatSplitsCheaply) {
  const auto large_jobs = [](Format format, u64 count) {
    const std::vector<Chunk> chunks =
        chunks_of(count, [](u64) { return std::pair<u64, u64>(300'000, 1 << 20); });
    return plan(format, chunks, u64{8} << 30).at(0).plan.large_jobs;
  };
  EXPECT_EQ(large_jobs(Format::deflate, 200), 200);
  EXPECT_EQ(large_jobs(Format::deflate, 400), 0);
  EXPECT_EQ(large_jobs(Format::snappy, 400), 400);
  EXPECT_EQ(large_jobs(Format::snappy, 600), 0);
}

TEST(Plans, GiveASubgroupOnlyChunksThatAreManyAndSmall) {
  const auto alike = [](u64 count, u64 slot) {
    return chunks_of(count, [=](u64) { return std::pair(slot / 2, slot); });
  };
  EXPECT_EQ(direct_share(alike(1000, 4096), false, {}).largest_slot, 0);
  EXPECT_EQ(direct_share(alike(3000, 64 << 10), false, {}).largest_slot, 0);
  EXPECT_GE(direct_share(alike(4096, 4096), false, {}).largest_slot, 4096);
  EXPECT_EQ(direct_share(alike(4096, 4096), true, {}).largest_slot, 0);
  std::vector<Chunk> chunks = alike(12288, 64 << 10);
  chunks.push_back({{0, 1 << 20}, {1 << 30, 100 << 20}});
  const DirectShare share = direct_share(chunks, false, {});
  EXPECT_TRUE(share.takes(chunks.front()));
  EXPECT_FALSE(share.takes(chunks.back()));
}

TEST(Plans, KeepEachSpansNumberWithinItsBits) {
  // A format whose every job has nearly a sixteenth of the numbers stands in for very many chunks.
  Parser parser = *row_of(Format::zstd).parser;
  parser.spans_for = [](u32 input_bytes, u32, bool) { return 1'000'000 * input_bytes; };
  const std::vector<Chunk> chunks = chunks_of(20, [](u64) { return std::pair<u64, u64>(1, 0); });
  const std::vector<PlannedWave> waves = plan(parser, chunks, u64{1} << 40, large_gpu());
  ASSERT_EQ(waves.size(), 2);
  EXPECT_LE(waves[0].plan.sizes.spans, 1 << span_number_bits);
}

TEST(Plans, GiveASoftwareDeviceLittleAtATime) {
  const std::vector<Chunk> chunks =
      chunks_of(100, [](u64) { return std::pair<u64, u64>(100'000, 100'000); });
  DeviceInfo software = large_gpu();
  software.kind = DeviceKind::software;
  EXPECT_EQ(plan(Format::gzip, chunks, 1 << 30).size(), 1);
  EXPECT_GE(plan(Format::gzip, chunks, 1 << 30, software).size(), 4);
  EXPECT_LE(SlabSizes(1 << 30, software, false).input_bytes(), 3 << 20);
}

TEST(Plans, OfATableOnTheDeviceHaveRoundsEnoughForTheWorstCase) {
  const Expansion& expansion = row_of(Format::zstd).parser->expansion;
  const TableSizes sizes{.chunks = 1000, .input_bytes = 20 << 20, .output_bytes = 64 << 20};
  EXPECT_EQ(plan_table(expansion, large_gpu(), 1 << 30, sizes).rounds, 1);
  const TablePlan small = plan_table(expansion, large_gpu(), 64 << 20, sizes);
  EXPECT_LE(small.units * sizeof(PackedSequence), 64 << 20);
  EXPECT_GE(u64{small.rounds} * (small.units - small.most_chunk_units), sizes.output_bytes / 3);
}

}  // namespace
}  // namespace billow::test
