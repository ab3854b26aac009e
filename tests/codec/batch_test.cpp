#include "support/batch.hpp"

#include <zlib.h>

#include <algorithm>

#include "billow/compress.hpp"
#include "codec/format.hpp"

namespace billow::test {
namespace {

using testing::ElementsAre;

using Batch = testing::TestWithParam<Format>;
INSTANTIATE_TEST_SUITE_P(Of, Batch, testing::ValuesIn(all_formats), format_name);

TEST_P(Batch, MayBeEmptyOrHoldEmptyChunks) {
  TestBatch batch;
  batch.run(best_device(), {.format = GetParam()});
  EXPECT_TRUE(batch.results.empty());
  batch.add_valid({}, {});
  batch.add_valid(encode(GetParam(), {}), {});
  batch.run(best_device(), {.format = GetParam()});
}

TEST_P(Batch, SaysWhichChunkIsTruncatedOrTooBig) {
  const Data original = text(30'000);
  const Data whole = encode(GetParam(), original);
  TestBatch batch;
  batch.add_valid(whole, original);
  batch.add(whole, original.size() - 1);
  batch.add(View(whole).first(whole.size() - 1), original.size());
  batch.add(whole, 0);
  batch.add_valid(whole, original);
  batch.run(best_device(), {.format = GetParam()});
  EXPECT_EQ(batch.results[1].status, ChunkStatus::too_big);
  EXPECT_EQ(batch.results[2].status, ChunkStatus::truncated);
  EXPECT_EQ(batch.results[3].status, ChunkStatus::too_big);
}

TEST_P(Batch, GivesSizesWithNoSlots) {
  TestBatch batch;
  std::vector<ChunkResult> expected;
  for (const u32 size : {0, 1, 70'000, 700'000}) {
    batch.add(encode(GetParam(), mixture(size), {.content_size = false}), 0);
    expected.push_back({ChunkStatus::ok, size});
  }
  std::vector<Extent> extents;
  std::ranges::transform(batch.chunks, std::back_inserter(extents), &Chunk::input);
  extents.push_back({extents[2].offset, extents[2].size - 1});
  expected.push_back({ChunkStatus::truncated, 0});
  EXPECT_EQ(BatchDecoder(best_device(), {.format = GetParam()}).sizes(batch.input, extents),
            expected);
}

TEST_P(Batch, RunsInWavesUnderASmallBudget) {
  TestBatch batch;
  for (u32 seed = 0; seed < 60; ++seed) {
    const Data original = mixture(20'000 + seed, seed);
    batch.add_valid(encode(GetParam(), original), original);
  }
  const Device& device = best_device();
  constexpr u64 budget = 1 << 20;
  device.trim();
  const u64 held = device.statistics().device_bytes;
  batch.run(device, {.format = GetParam(), .memory = budget});
  EXPECT_LT(device.statistics().peak_device_bytes - held,
            budget + ((batch.input.size() + batch.output.size()) * 9 / 8));
}

/// Decodes through a table that a kernel makes, or else by `record`, and checks the valid chunks.
std::vector<ChunkResult> recorded(const TestBatch& batch, const DecompressOptions& options,
                                  bool uses_device_table) {
  const Device& device = best_device();
  const Kernel make_table{
      "make_table", {"words", "table"}, [](In<u32> words, Out<DeviceChunk> table) {
        const Val<u32> first = 8 * global_index();
        table[global_index()] =
            Val<DeviceChunk>{{words[first], words[first + 2], words[first + 4], words[first + 6]}};
      }};
  const Buffer<std::byte> input = device.upload(batch.input);
  const Buffer<std::byte> output = device.allocate<std::byte>(batch.output.size());
  const Buffer<ChunkResult> results = device.allocate<ChunkResult>(batch.chunks.size());
  const BatchDecoder decoder(device, options);
  Commands commands = device.commands();
  if (uses_device_table) {
    const Buffer<DeviceChunk> table = device.allocate<DeviceChunk>(batch.chunks.size());
    commands.run(make_table, threads(table.size()), std::as_bytes(std::span(batch.chunks)), table);
    decoder.record_table(commands, input, table, output, results);
  } else {
    decoder.record(commands, input, batch.chunks, output, results);
  }
  commands.submit();
  const Data bytes = device.read(output);
  std::vector<ChunkResult> found = device.read(results);
  for (const auto& [chunk, original] : batch.expected) {
    EXPECT_EQ(found[chunk].status, ChunkStatus::ok) << chunk;
    EXPECT_TRUE(
        same(View(bytes).subspan(batch.chunks[chunk].slot.offset, found[chunk].size), original));
  }
  return found;
}

TEST_P(Batch, IsRecordedFromATableOnTheHostOrOnTheDevice) {
  TestBatch batch;
  const Data whole = encode(GetParam(), text(3000));
  batch.add(whole, 2999);
  batch.add(View(whole).first(whole.size() - 1), 3000);
  for (u32 seed = 0; seed < 40; ++seed) {
    const Data original = mixture(200 * seed, seed);
    batch.add_valid(encode(GetParam(), original, {.blosc = {blosc_codecs.at(seed % 5)}}), original);
  }
  // The scratch of this budget takes several rounds.
  const DecompressOptions options{.format = GetParam(), .memory = 1 << 20};
  const std::vector<ChunkResult> from_host = recorded(batch, options, false);
  EXPECT_EQ(from_host[0].status, ChunkStatus::too_big);
  EXPECT_EQ(from_host[1].status, ChunkStatus::truncated);
  batch.chunks.push_back({{batch.input.size(), 1}, {}});
  std::vector<ChunkResult> from_device = recorded(batch, options, true);
  EXPECT_EQ(from_device.back().status, ChunkStatus::out_of_range);
  from_device.pop_back();
  EXPECT_EQ(from_device, from_host);
}

TEST(Batch, OfZstdThatOutgrowsItsLikelyScratchIsDoneAgainWithMore) {
  TestBatch batch;
  std::mt19937 random(1);
  for (u32 chunk = 0; chunk < 120; ++chunk) {
    // Two letters give many literals for each byte of input, or many sequences.
    Data original(12'000);
    std::ranges::generate(original, [&] { return static_cast<std::byte>(random() % 2); });
    batch.add_valid(encode(Format::zstd, original, {.level = 1 + (chunk % 3)}), original);
    batch.add(bytes({1, 2, 3, 4, 5}), 100);
  }
  const std::vector<KernelTime> times = best_device().profile(
      [&] { batch.run(best_device(), {.format = Format::zstd, .memory = 3 << 20}); });
  const auto runs = [&](const char* kernel) {
    return std::ranges::count(times, kernel, &KernelTime::kernel);
  };
  // A wave that has room for the worst case claims none.
  EXPECT_GT(runs("zstd_claim"), 0);
  EXPECT_GT(runs("zstd_states"), runs("zstd_claim"));
  EXPECT_EQ(batch.results.back().status, ChunkStatus::corrupt);
}

TEST(Batch, WithMoreSequencesThanIsLikelyIsDoneAgainWithMoreScratch) {
  // Each match has three bytes, and takes less than one of the input.
  std::mt19937 random(1);
  TestBatch batch;
  for (u32 chunk = 0; chunk < 40; ++chunk) {
    Data original;
    for (u32 run = 0; run < 3000; ++run) {
      original.insert(original.end(), 4, static_cast<std::byte>((run % 2 * 2) + (random() % 2)));
    }
    batch.add_valid(encode(Format::deflate, original, {.strategy = Z_RLE}), original);
  }
  const auto waves = [&](u64 memory) {
    const std::vector<KernelTime> times = best_device().profile(
        [&] { batch.run(best_device(), {.format = Format::deflate, .memory = memory}); });
    return std::ranges::count(times, "merge_tails", &KernelTime::kernel);
  };
  EXPECT_EQ(waves(16 << 20), 1);
  // The likely case fits one wave and the worst case two, so there are three in all.
  EXPECT_EQ(waves(5 << 19), 3);
}

TEST(Batch, OfZstdWhoseSequencesHaveMoreExtraBitsThanAWord) {
  // Offsets take 17 or 18 extra bits, and each of the two lengths up to 11.
  std::mt19937 random(1);
  const Data history = noise(140'000);
  Data original = joined({history, Data(140'000)});
  for (u32 number = 0; number < 300; ++number) {
    const u32 longest = number % 40 < 20 ? 3000 : 50;
    append(original, View(history).subspan(random() % 130'000, 20 + (random() % longest)));
    append(original, noise(random() % longest, number + 2));
  }
  TestBatch batch;
  batch.add_valid(encode(Format::zstd, original, {.level = 9}), original);
  batch.run(best_device(), {.format = Format::zstd});
}

TEST(Batch, OfSnappyIsRightWhetherOrNotItsMatchesKeepToIslands) {
  const Data original = text(200'001);
  // After a literal of 64 KiB and 9,000 bytes, one copy reaches just across the island's start.
  const Data start = noise(65'536 + 9000);
  const auto with_offset = [&](int low, int high) {
    return joined({bytes({0xAC, 0xC6, 0x04, 62 << 2, 0x27, 0x23, 0x01}), start,
                   bytes({(3 << 2) | 2, low, high})});
  };
  TestBatch batch;
  batch.slot_alignment = 4;
  batch.add_valid(encode(Format::snappy, original), original);
  batch.add_valid(compress(best_device(), original, {.format = Format::snappy}), original);
  batch.add_valid(with_offset(0x29, 0x23), joined({start, View(start).subspan(65'535, 4)}));
  batch.add(with_offset(0, 0), start.size() + 4);
  batch.add_valid(encode(Format::snappy, text(5)), text(5));
  const std::vector<KernelTime> times = best_device().profile(
      [&] { batch.run_with_crowd(best_device(), codec::row_of(Format::snappy), 8); });
  EXPECT_EQ(std::ranges::count(times, "resolve_island", &KernelTime::kernel), 1);
  EXPECT_EQ(batch.results[3].status, ChunkStatus::corrupt);
}

TEST(Batch, ChecksumsAreVerifiedUnlessThatIsTurnedOff) {
  const Data original = text(5000);
  for (const auto& [format, from_end] :
       {std::pair{Format::gzip, 5}, {Format::zlib, 1}, {Format::zstd, 1}, {Format::lz4, 1}}) {
    SCOPED_TRACE(format);
    Data compressed = encode(format, original);
    compressed.end()[-from_end] ^= std::byte{1};
    TestBatch batch;
    batch.add(compressed, original.size());
    batch.run(best_device(), {.format = format});
    EXPECT_EQ(batch.results[0].status, ChunkStatus::bad_checksum);
    batch.add_valid(compressed, original);
    batch.run(best_device(), {.format = format, .verify = false});
  }
}

TEST(Batch, AChunkMayHoldManyFrames) {
  for (const Format format : {Format::gzip, Format::zstd, Format::lz4}) {
    Data compressed;
    Data original;
    for (u32 number = 0; number < 1500; ++number) {
      const Data part = text(number % 7 == 0 ? 0 : number % 300, number);
      append(compressed, encode(format, part, {.window_log = format == Format::lz4 ? 16 : 0}));
      append(original, part);
    }
    TestBatch batch;
    batch.add_valid(compressed, original);
    batch.run(best_device(), {.format = format});
  }
}

TEST(Batch, AMatchMayNotReachIntoAnEarlierFrameOrChunk) {
  const Data history = text(3000);
  const Data first = encode(Format::zstd, history);
  const Data second = encode(Format::zstd, history, {.dictionary = history});
  TestBatch batch;
  batch.add_valid(first, history);
  batch.add(second, history.size());
  batch.add(joined({first, second}), 2 * history.size());
  batch.run(best_device(), {.format = Format::zstd, .verify = false});
  EXPECT_EQ(batch.results[1].status, ChunkStatus::corrupt);
  EXPECT_EQ(batch.results[2].status, ChunkStatus::corrupt);
}

TEST(Batch, JoinsTheCallersCommandsOnSlicesInAnyOrder) {
  const Device& device = best_device();
  const Data first = encode(Format::zstd, bytes({1, 2, 3}));
  const Data second = encode(Format::zstd, bytes({4, 5}));
  const Buffer<std::byte> input =
      device.upload(joined({noise(301), first, second})).slice(301, first.size() + second.size());
  const Buffer<std::byte> output = device.allocate<std::byte>(8);
  const Buffer<ChunkResult> results = device.allocate<ChunkResult>(3);
  const std::array chunks{Chunk{{first.size(), second.size()}, {0, 2}},
                          Chunk{{0, first.size()}, {2, 4}}};
  const Kernel double_bytes{
      "double_bytes", {"words"}, [](InOut<u32> words) { words[global_index()] *= 2; }};

  Commands commands = device.commands();
  BatchDecoder(device, {.format = Format::zstd})
      .record(commands, input, chunks, output.slice(1, 7), results.slice(1, 2));
  commands.run(double_bytes, threads(2), output.as<u32>());
  commands.submit().wait();
  EXPECT_EQ(device.read(output), bytes({0, 8, 10, 2, 4, 6, 0, 0}));
  EXPECT_THAT(device.read(results), ElementsAre(ChunkResult{}, ChunkResult{ChunkStatus::ok, 2},
                                                ChunkResult{ChunkStatus::ok, 3}));
}

TEST(Batch, OnTheHostLeavesTheRestOfEachSlotAlone) {
  const Data compressed = encode(Format::zlib, bytes({1, 2}));
  const Extent whole{0, compressed.size()};
  Data output(8, std::byte{9});
  BatchDecoder(best_device(), {.format = Format::zlib})
      .run(compressed, std::array{Chunk{whole, {4, 3}}, Chunk{whole, {1, 3}}}, output);
  EXPECT_EQ(output, bytes({9, 1, 2, 9, 1, 2, 9, 9}));
}

TEST(Batch, GoesFromHostToHostInGroups) {
  TestBatch batch;
  std::vector<u32> expected_consumed;
  for (u32 seed = 0; seed < 40; ++seed) {
    const Data original = mixture(seed == 9 ? 50'000 : 3'000 + seed, seed);
    const Data whole = encode(Format::zlib, original);
    if (seed == 30) {
      batch.add(View(whole).first(20), original.size());
    } else {
      batch.add_valid(whole, original);
    }
    expected_consumed.push_back(seed == 30 ? 0 : static_cast<u32>(whole.size()));
  }
  EXPECT_EQ(batch.run_from_host(best_device(), codec::row_of(Format::zlib), 20'000),
            expected_consumed);
  EXPECT_EQ(batch.results[30].status, ChunkStatus::truncated);
}

TEST(Batch, UploadsItsInputOnceWhateverTheOrderOfItsChunks) {
  constexpr u64 count = 64;
  const Data original = noise(10'000);
  TestBatch batch;
  for (u64 number = 0; number < count; ++number) {
    batch.add_valid(encode(Format::zlib, original), original);
  }
  for (u64 number = 0; number < count / 2; number += 2) {
    std::swap(batch.chunks[number].input, batch.chunks[count - 1 - number].input);
  }
  const u64 before = best_device().statistics().uploaded_bytes;
  batch.run_from_host(best_device(), codec::row_of(Format::zlib), 4 * original.size());
  EXPECT_LT(best_device().statistics().uploaded_bytes - before, 2 * batch.input.size());
}

TEST(Batch, NamesTheChunkThatIsLaidOutWrongly) {
  const BatchDecoder decoder(best_device(), {.format = Format::deflate});
  const auto refuses = [&](const std::string& words, const std::vector<Chunk>& chunks) {
    Data output(10);
    return fails_with(ErrorCode::invalid_argument, words,
                      [&] { decoder.run(Data(10), chunks, output); });
  };
  EXPECT_TRUE(refuses("chunk 1 has 3 bytes of input at 8", {{}, {{8, 3}, {}}}));
  EXPECT_TRUE(refuses("chunk 0 has 2 bytes of slot", {{{}, {~u64{0}, 2}}}));
  EXPECT_TRUE(refuses("chunks 1 and 0 overlap", {{{}, {4, 2}}, {{}, {0, 5}}}));
  EXPECT_TRUE(fails_with(ErrorCode::invalid_argument, "does not detect",
                         [] { BatchDecoder(best_device(), {}); }));
}

}  // namespace
}  // namespace billow::test
