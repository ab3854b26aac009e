/// What is particular to Snappy, Blosc, Hadoop's framings and LZ4 blocks with a size.

#include "support/batch.hpp"
#include "support/refusal.hpp"

namespace billow::test {
namespace {

/// Slowly rising numbers of four bytes, which shuffles suit.
Data numbers(u64 size) {
  std::vector<u32> values((size / 4) + 1);
  std::ranges::generate(
      values, [value = 0U, random = std::mt19937(1)]() mutable { return value += random() % 3; });
  return joined({std::as_bytes(std::span(values)).first(size)});
}

u64 count_runs(const std::string& kernel, const std::function<void()>& work) {
  return std::ranges::count(best_device().profile(work), kernel, &KernelTime::kernel);
}

TEST(Detection, TellsFormatsByTheirContentOrByTheirSuffix) {
  const Data original = mixture(600'000);
  for (const auto& [format, name] : {std::pair{Format::snappy_framed, ""},
                                     {Format::blosc, ""},
                                     {Format::snappy, "a.snappy"},
                                     {Format::hadoop_snappy, "part-0.SNAPPY"},
                                     {Format::hadoop_lz4, "part-0.lz4"}}) {
    for (const View part : {View(original), View(original).first(70)}) {
      Data output;
      Stream stream(best_device(), {.memory = 2 << 20, .allow_plain = true, .name = name},
                    [&](View bytes) { append(output, bytes); });
      stream.write(encode(format, part, {.flush_every = 50'000, .chunks_per_block = 3}));
      EXPECT_EQ(stream.finish().format, format);
      EXPECT_TRUE(same(output, part)) << format;
    }
  }
  EXPECT_TRUE(same(decompress(best_device(), text(999), {.allow_plain = true, .name = "a.snappy"}),
                   text(999)));
}

TEST(Snappy, OneLargeBlockIsSharedAmongWorkgroups) {
  const Data original = joined({text(400'000), noise(70'000), text(200'000)});
  TestBatch batch;
  batch.add_valid(encode(Format::snappy, original), original);
  EXPECT_EQ(
      count_runs("adopt_guesses", [&] { batch.run(best_device(), {.format = Format::snappy}); }),
      1);
}

TEST(Snappy, ACopyMayReachPastSixtyFourKibibytesAndIntoAnEarlierSlab) {
  const Data far = noise(60'000);
  Data input = bytes({0xA8, 0x9F, 0x49});  // 1,200,040 bytes.
  Data original;
  for (int count = 0; count < 20; ++count) {
    append(input, joined({bytes({0xF4, 0x5F, 0xEA}), far}));
    append(original, far);
  }
  append(input, bytes({0x9F, 0x80, 0x4F, 0x12, 0}));  // 40 bytes from 1,200,000 back.
  append(original, View(far).first(40));
  EXPECT_TRUE(same(decompress(best_device(), input, {.format = Format::snappy, .memory = 2 << 20}),
                   original));
}

TEST(Snappy, FramedStreamsMayBeJoinedAndPaddedAndAreChecked) {
  const Data stream = encode(Format::snappy_framed, text(100'000));
  const Data padding = joined({bytes({0xFE, 0xA0, 0x86, 1}), noise(100'000)});
  EXPECT_TRUE(
      same(decompress(best_device(), joined({stream, padding, stream}), {.memory = 1 << 20}),
           joined({text(100'000), text(100'000)})));
  EXPECT_TRUE(is_refused(joined({stream, bytes({2, 4, 0, 0, 1, 2, 3, 4})}), "block's header"));
  Data damaged = stream;
  damaged[14] ^= std::byte{1};
  EXPECT_TRUE(is_refused(damaged, "checksum does not match (at byte 65536 of its output)"));
  EXPECT_TRUE(same(decompress(best_device(), damaged, {.verify = false}), text(100'000)));
}

TEST(Hadoop, ABlockEndsWhereItsChunksHaveGivenItsSize) {
  const auto word = [](u64 value) {
    return bytes({0, 0, static_cast<int>(value >> 8), static_cast<int>(value)});
  };
  for (const auto& [format, inner] : {std::pair{Format::hadoop_lz4, Format::lz4_block},
                                      {Format::hadoop_snappy, Format::snappy}}) {
    const auto chunk = [&](View part) {
      return joined({word(encode(inner, part).size()), encode(inner, part)});
    };
    // The empty chunk looks like the start of a block.
    const Data chunks = joined({chunk(text(300)), chunk({}), chunk(text(200))});
    TestBatch batch;
    batch.add_valid(joined({word(500), chunks, word(0), word(300), chunk(text(300))}),
                    joined({text(300), text(200), text(300)}));
    batch.add(joined({word(499), chunks}), 1000);
    batch.add(joined({word(501), chunks}), 1000);
    batch.run(best_device(), {.format = format});
    EXPECT_EQ(batch.results[1].status, ChunkStatus::corrupt) << format;
    EXPECT_EQ(batch.results[2].status, ChunkStatus::truncated) << format;
  }
}

TEST(Lz4Sized, MayFollowMozillasMagicAndIsHeldToItsSize) {
  const Data magic = joined({bytes_of("mozLz40"), bytes({0})});
  Data sized = encode(Format::lz4_sized, text(5000));
  EXPECT_TRUE(
      same(decompress(best_device(), joined({magic, sized}), {.allow_plain = true}), text(5000)));
  sized[1] ^= std::byte{1};
  EXPECT_TRUE(is_refused(joined({magic, sized}), "not of the size that it states"));
}

TEST(Blosc, ABatchMayMixCodecsShufflesAndElementSizes) {
  TestBatch batch;
  std::mt19937 random(1);
  for (const u64 element_bytes : {1, 2, 3, 4, 8, 12, 16, 17, 255}) {
    for (const int shuffle : {0, 1, 2}) {
      for (const u64 block_bytes : {0, 256, 4096}) {
        const Data original =
            random() % 4 == 0 ? mixture(random() % 30'000) : numbers(random() % 90'000);
        const stock::Settings settings{
            .level = static_cast<int>(random() % 10),
            .blosc = {blosc_codecs.at(random() % 5), shuffle, element_bytes, block_bytes,
                      static_cast<int>(1 + (random() % 2))}};
        batch.add_valid(encode(Format::blosc, original, settings), original);
      }
    }
  }
  batch.run(best_device(), {.format = Format::blosc});
}

TEST(Blosc, ALargeBlosclzBlockHasFarAndLongMatches) {
  const Data part = text(20'000);
  const Data original = joined({part, text(300'000, 2), Data(50'000), part, noise(9000), part});
  const Data chunk =
      encode(Format::blosc, original, {.level = 9, .blosc = {"blosclz", 0, 32, 1 << 20}});
  ASSERT_LT(chunk.size(), original.size());
  EXPECT_TRUE(
      same(decompress(best_device(), joined({chunk, chunk})), joined({original, original})));
}

TEST(Blosc, SaysWhatIsWrongWithAChunk) {
  const Data chunk = encode(Format::blosc, numbers(9000));
  Data second = chunk;
  second[0] = std::byte{5};
  second[2] |= std::byte{5};
  EXPECT_TRUE(is_refused(second, "a Blosc 2 chunk", {.allow_plain = true}));
  EXPECT_TRUE(is_refused(View(chunk).first(chunk.size() - 1), "is truncated"));
  EXPECT_TRUE(is_refused(joined({chunk, text(20)}), "bytes after"));
  EXPECT_TRUE(is_refused(text(20), "plain text", {.format = Format::blosc}));
  TestBatch batch;
  batch.add(second, 9000);
  batch.add(joined({chunk, text(20)}), 9000);
  batch.run(best_device(), {.format = Format::blosc});
  EXPECT_THAT(batch.results, testing::ElementsAre(ChunkResult{ChunkStatus::unsupported, 0},
                                                  ChunkResult{ChunkStatus::stray_bytes, 9000}));
}

TEST(Blosc, AllocatesNothingForWhatAHeaderClaims) {
  const Device& device = best_device();
  // One block of 100 MB, whose one LZ4 stream gives a byte.
  const Data boast =
      bytes({2, 1, 0x30, 1, 0, 0, 0, 6, 0, 0, 0, 6, 26, 0, 0, 0, 20, 0, 0, 0, 2, 0, 0, 0, 0x10, 7});
  device.trim();
  const u64 held = device.statistics().device_bytes;
  EXPECT_TRUE(is_refused(boast, "corrupt"));
  EXPECT_LT(device.statistics().peak_device_bytes - held, 16 << 20);
}

}  // namespace
}  // namespace billow::test
