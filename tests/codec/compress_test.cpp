/// What the encoders write for a batch, judged by the stock decoders.

#include <numeric>
#include <queue>

#include "codec/compressed.hpp"
#include "codec/encode/block_plan.hpp"
#include "codec/entropy/code_builder.hpp"

namespace billow::test {
namespace {

constexpr u64 block = 64 << 10;

/// Compresses the inputs as one batch, from odd offsets, and checks each result.
std::vector<Data> round_trip(const std::vector<Data>& inputs, const CompressOptions& options,
                             const Device& device = best_device()) {
  Data input;
  std::vector<Extent> chunks;
  for (const Data& one : inputs) {
    input.push_back({});
    chunks.push_back({input.size(), one.size()});
    append(input, one);
  }
  const BatchEncoder encoder(device, options);
  const Buffer<std::byte> output = device.allocate<std::byte>(encoder.bound(chunks));
  const std::vector<Extent> results = encoder.run(device.upload(input), chunks, output);
  const Data packed = device.read(output);
  std::vector<Data> compressed;
  for (u64 end = 0; const Extent& result : results) {
    const std::size_t number = compressed.size();
    EXPECT_EQ(result.offset, std::exchange(end, end + result.size));
    EXPECT_LE(result.size, encoder.bound(std::span(chunks).subspan(number, 1)));
    const View own = View(packed).subspan(result.offset, result.size);
    EXPECT_TRUE(decodes_to(options.format, own, inputs[number])) << "chunk " << number;
    compressed.emplace_back(own.begin(), own.end());
  }
  return compressed;
}

u64 size_of(const Data& input, const CompressOptions& options) {
  return round_trip({input}, options)[0].size();
}

/// Each value as often as its count says, in a random order.
Data with_counts(const std::vector<u32>& counts) {
  Data data;
  for (std::size_t value = 0; value < counts.size(); ++value) {
    data.insert(data.end(), counts[value], static_cast<std::byte>(value));
  }
  std::ranges::shuffle(data, std::mt19937(1));
  return data;
}

/// These give the deepest Huffman tree for their sum.
std::vector<u32> fibonacci(u32 count) {
  std::vector<u32> numbers{1, 1};
  while (numbers.size() < count) {
    numbers.push_back(numbers.back() + numbers[numbers.size() - 2]);
  }
  return numbers;
}

using Compression = testing::TestWithParam<Format>;
INSTANTIATE_TEST_SUITE_P(Of, Compression, testing::ValuesIn(written_formats), format_name);

TEST_P(Compression, RoundTripsAroundEachLimitOfSize) {
  std::vector<Data> inputs;
  for (const u32 limit :
       {1, 4, 15, 21, 32, 60, 128, 256, 270, 1024, 4096, 4116, 16384, 65536, 65792}) {
    for (const u32 size : {limit - 1, limit, limit + 1}) {
      inputs.push_back(size % 2 == 0 ? text(size, size) : mixture(size, size));
      inputs.push_back(noise(size, size));
      inputs.emplace_back(size, std::byte{7});
    }
  }
  round_trip(inputs, {.format = GetParam()});
}

TEST_P(Compression, RoundTripsRandomInputsAtEveryLevel) {
  std::mt19937 random(static_cast<u32>(GetParam()));
  for (u32 round = 0; round < setting("BILLOW_ROUNDS", 9); ++round) {
    std::vector<Data> inputs(4);
    for (Data& input : inputs) {
      input = mixture(random() % (u64{64} << random() % 12), static_cast<u32>(random()));
    }
    round_trip(inputs,
               {.format = GetParam(), .level = 1 + (round % 9), .checksum = round % 2 == 0});
  }
}

TEST_P(Compression, RoundTripsTheRareCases) {
  std::vector<u32> deep_tree = fibonacci(15);
  deep_tree.resize(deep_tree.size() + 64, 900);
  std::vector<u32> equal_weights(192, 50);
  equal_weights.push_back(3200);
  Data shortest_matches;
  for (const std::byte byte : noise(13'000)) {
    append(shortest_matches, joined({bytes_of("abcde"), {&byte, 1}}));
  }
  Data each_length;
  for (u32 length = 4; length < 530;
       length += length < 70 || length % 258 < 6 || length % 258 > 252 ? 1 : 3) {
    append(each_length, joined({noise(length % 19, length), Data(length + 1, std::byte(length))}));
  }
  round_trip({Data(5 * block, std::byte{0xFF}), with_counts(deep_tree), with_counts(equal_weights),
              with_counts({5000, 5000}), with_counts(std::vector<u32>(20, 51)), shortest_matches,
              each_length, joined({noise(block - 30), Data(30)}),
              joined({Data(100), noise((2 * block) + 7), Data(100), noise(block, 2)})},
             {.format = GetParam()});
}

TEST_P(Compression, StoresWhatDoesNotCompress) {
  const std::map<Format, u64> overheads{{Format::gzip, 18 + 5},   {Format::zlib, 6 + 5},
                                        {Format::deflate, 5},     {Format::zstd, 7 + 3 + 4},
                                        {Format::lz4, 7 + 4 + 8}, {Format::lz4_block, 1 + 157},
                                        {Format::snappy, 3 + 3},  {Format::snappy_framed, 18},
                                        {Format::blosc, 16},      {Format::lz4_sized, 5 + 157}};
  EXPECT_EQ(size_of(noise(40'000), {.format = GetParam()}), 40'000 + overheads.at(GetParam()));
}

TEST_P(Compression, GivesTheBytesOfTheReference) {
  std::vector<Data> inputs{{}, text(21), mixture(4500, 3), text(3000), noise(300)};
  const CompressOptions options{.format = GetParam(),
                                .level = 1 + (static_cast<u32>(GetParam()) % 9)};
  const u32 subgroup_size = 4U << static_cast<u32>(GetParam()) % 6;
  const Device reference = Device::open({.select = "reference", .reference = {subgroup_size, 1}});
  EXPECT_TRUE(round_trip(inputs, options) == round_trip(inputs, options, reference));
}

TEST_P(Compression, DoesNotDependOnTheMemory) {
  const std::vector<Data> inputs{
      text(3000), joined({text(9000), Data(1 << 20), noise(9), text(9000)}), {}, mixture(70'000)};
  EXPECT_TRUE(round_trip(inputs, {.format = GetParam()}) ==
              round_trip(inputs, {.format = GetParam(), .memory = 1}));
}

TEST(Compression, JoinsLiteralsAcrossWaves) {
  const Data input = joined({text(100), noise((2 << 20) + 99), Data(99)});
  round_trip({input}, {.format = Format::lz4_block, .level = 1, .memory = 1});
}

TEST(Compression, ReachesBackAsFarAsTheWindowAndNoFurther) {
  const Data phrase = noise(1000);
  for (const auto& [format, window] : {std::pair<Format, u64>{Format::deflate, 32768},
                                       {Format::lz4_block, 65535},
                                       {Format::snappy, 65535},
                                       {Format::zstd, 65535}}) {
    const auto size_at = [&](u64 distance) {
      return size_of(
          joined({Data(40'000), phrase, Data(distance - phrase.size()), phrase, Data(50)}),
          {.format = format});
    };
    EXPECT_LT(size_at(window) + 900, size_at(window + 1)) << format;
  }
}

TEST(Compression, HigherLevelsAreSmaller) {
  for (const Format format : {Format::lz4_block, Format::snappy, Format::deflate, Format::zstd}) {
    std::vector<u64> sizes;
    for (const u32 level : {1, 3, 9}) {
      sizes.push_back(size_of(text(block), {.format = format, .level = level}));
    }
    EXPECT_EQ(std::ranges::adjacent_find(sizes, std::less_equal()), sizes.end())
        << format << testing::PrintToString(sizes);
  }
}

/// One part in `BILLOW_SAMPLING` of the benchmark's corpus, if that is there.
Data corpus_sample() {
  const char* const chosen = std::getenv("BILLOW_CORPUS");
  const std::filesystem::path path = chosen != nullptr ? chosen : BILLOW_SHARED_CORPUS;
  if (!std::filesystem::exists(path)) {
    return {};
  }
  Data whole(64 << 20);
  whole.resize(stock::decode(Format::zstd, stock::read_file(path), whole).value_or(0));
  constexpr u64 piece = 4 * block;
  Data sample;
  for (u64 at = 0; at + piece <= whole.size(); at += piece * setting("BILLOW_SAMPLING", 16)) {
    append(sample, View(whole).subspan(at, piece));
  }
  return sample;
}

TEST(Compression, IsAsSmallAsPromisedOnTheCorpus) {
  const Data corpus = corpus_sample();
  if (corpus.empty()) {
    GTEST_SKIP() << "the corpus is not here";
  }
  std::vector<Data> chunks;
  for (u64 at = 0; at < corpus.size(); at += block) {
    chunks.push_back(joined({View(corpus).subspan(at, block)}));
  }
  const auto beside_stock = [&](const CompressOptions& options, int stock_level, bool in_chunks) {
    const stock::Settings settings{.level = stock_level, .libdeflate = in_chunks};
    const std::vector<Data> ours =
        in_chunks ? round_trip(chunks, options)
                  : std::vector<Data>{compress(best_device(), corpus, options)};
    double own_bytes = 0;
    double stock_bytes = 0;
    for (std::size_t number = 0; number < ours.size(); ++number) {
      own_bytes += static_cast<double>(ours[number].size());
      stock_bytes += static_cast<double>(
          encode(options.format, in_chunks ? chunks[number] : corpus, settings).size());
    }
    return own_bytes / stock_bytes;
  };
  for (const bool in_chunks : {true, false}) {
    SCOPED_TRACE(in_chunks ? "in chunks" : "as a stream");
    EXPECT_LE(beside_stock({.format = in_chunks ? Format::lz4_block : Format::lz4}, 1, in_chunks),
              1);
    EXPECT_LE(
        beside_stock({.format = in_chunks ? Format::snappy : Format::snappy_framed}, 1, in_chunks),
        1);
    EXPECT_LE(beside_stock({.format = Format::zstd}, 1, in_chunks), 1.03);
    EXPECT_LE(beside_stock({.format = Format::gzip}, 6, in_chunks), 1.05);
  }
  EXPECT_LT(beside_stock({.format = Format::zstd, .level = 9}, 3, true), 1);
}

TEST(Compression, UsesRepeatOffsets) {
  // Each field of a record is copied from 1, 2 or 3 records back, after a byte that is not.
  constexpr u64 record = 997;
  Data data = noise(3 * record);
  std::mt19937 random(1);
  u64 matches = 0;
  for (; data.size() < block - 100; ++matches) {
    data.push_back(static_cast<std::byte>(random()));
    for (u32 byte = 0; byte < 15; ++byte) {
      data.push_back(data[data.size() - (record * (1 + (matches % 3)))]);
    }
  }
  // An offset that is spelled out takes at least 9 bits.
  EXPECT_LT(size_of(data, {.level = 9}), (3 * record) + (matches * (8 + 9) / 8));
}

TEST(Blosc, RoundTripsWithEachCodecAndShuffle) {
  using enum BloscOptions::Shuffle;
  const std::array codecs{Format::lz4, Format::zstd, Format::zlib, Format::snappy};
  for (u32 round = 0; const u32 element_bytes : {1, 2, 3, 4, 8, 17, 255}) {
    for (const BloscOptions::Shuffle shuffle : {none, bytes, bits}) {
      const u32 unit = 8 * element_bytes;
      std::vector<Data> inputs{
          {}, text(unit - 1), text(9 * unit), text((20 * unit) + element_bytes + 1)};
      if (element_bytes == 4) {
        inputs.push_back(joined({noise(4 * block), Data(4 * block), text(5001)}));
      }
      round_trip(inputs, {.format = Format::blosc,
                          .blosc = {codecs.at(round++ % 4), shuffle, element_bytes}});
    }
  }
}

TEST(Blosc, ShufflesMakeNumbersSmaller) {
  using enum BloscOptions::Shuffle;
  std::vector<u32> numbers(5001);
  std::iota(numbers.begin(), numbers.end(), 1'000'000);
  const View view = std::as_bytes(std::span(numbers));
  const auto size_with = [&](BloscOptions::Shuffle shuffle) {
    return size_of({view.begin(), view.end()},
                   {.format = Format::blosc, .blosc = {Format::lz4, shuffle, 4}});
  };
  EXPECT_LT(10 * size_with(bytes), size_with(none));
  EXPECT_LT(10 * size_with(bits), size_with(none));
}

TEST(BatchEncoder, RecordsOverlappingChunksToAnyPlace) {
  const Device& device = best_device();
  const Data input = text(9000);
  const std::vector<Extent> chunks{{4001, 4999}, {0, 9000}, {77, 0}, {3, 5}};
  for (const Format format : {Format::gzip, Format::blosc}) {
    const BatchEncoder encoder(device, {.format = format});
    const Data before(encoder.bound(chunks) + 8, std::byte{0xA5});
    const Buffer<std::byte> output = device.upload(before);
    const Buffer<u32> on_device = device.upload(std::vector<u32>(chunks.size() + 1, 99));
    Commands commands = device.commands();
    encoder.record(commands, device.upload(input), chunks, output.slice(3, before.size() - 3),
                   on_device);
    commands.replay().wait();
    commands.submit();

    const std::vector<u32> offsets = device.read(on_device);
    const Data after = device.read(output);
    Data from_host(offsets.back());
    const std::vector<Extent> results = encoder.run(input, chunks, from_host);
    EXPECT_TRUE(same(after, joined({View(before).first(3), from_host,
                                    View(before).subspan(3 + offsets.back())})));
    for (std::size_t number = 0; number < chunks.size(); ++number) {
      EXPECT_EQ(results[number].offset, offsets[number]);
      EXPECT_TRUE(decodes_to(format, View(from_host).subspan(offsets[number], results[number].size),
                             View(input).subspan(chunks[number].offset, chunks[number].size)));
    }
  }
}

TEST(BatchEncoder, TakesThousandsOfChunksFromTheHostInGroups) {
  const Data input = text(40'000);
  std::vector<Extent> chunks(1500);
  for (u64 at = 0; Extent& chunk : chunks) {
    chunk = {at, at % 97};
    at += 25;
  }
  for (const Format format : {Format::zlib, Format::blosc}) {
    const BatchEncoder encoder(best_device(), {.format = format, .memory = 500'000});
    Data output(encoder.bound(chunks));
    const std::vector<Extent> results = encoder.run(input, chunks, output);
    for (std::size_t number = 0; number < chunks.size(); ++number) {
      ASSERT_TRUE(decodes_to(format,
                             View(output).subspan(results[number].offset, results[number].size),
                             View(input).subspan(chunks[number].offset, chunks[number].size)));
    }
    EXPECT_THAT(encoder.run(input, {}, output), testing::IsEmpty());
  }
}

TEST(BatchEncoder, RefusesWhatItCannotDo) {
  const Device& device = best_device();
  const auto refuses = [&](const std::string& words, const CompressOptions& options) {
    return fails_with(ErrorCode::invalid_argument, words, [&] { BatchEncoder(device, options); });
  };
  EXPECT_TRUE(refuses("no level 0", {.level = 0}));
  EXPECT_TRUE(refuses("no level 10", {.level = 10}));
  EXPECT_TRUE(refuses("format auto", {.format = Format::automatic}));
  EXPECT_TRUE(refuses("hadoop-lz4", {.format = Format::hadoop_lz4}));
  EXPECT_TRUE(refuses("a batch has no seekable", {.seekable = true}));
  EXPECT_TRUE(refuses("lz4 has no seekable", {.format = Format::lz4, .seekable = true}));
  EXPECT_TRUE(refuses("codec gzip", {.format = Format::blosc, .blosc = {Format::gzip}}));
  EXPECT_TRUE(refuses("256 bytes", {.format = Format::blosc, .blosc = {.element_bytes = 256}}));

  const BatchEncoder encoder(device, {});
  const Data input = noise(100);
  const std::vector<Extent> chunks{{0, 100}};
  Data room(100);
  EXPECT_TRUE(fails_with(ErrorCode::limit_exceeded, "do not fit in 100",
                         [&] { encoder.run(input, chunks, room); }));
  EXPECT_TRUE(fails_with(ErrorCode::invalid_argument, "past the end",
                         [&] { encoder.run(input, std::array{Extent{1, ~u64{0}}}, room); }));
  EXPECT_TRUE(fails_with(ErrorCode::invalid_argument, "may need",
                         [&] { encoder.run(device.upload(input), chunks, device.upload(room)); }));
  Commands commands = device.commands();
  EXPECT_TRUE(fails_with(ErrorCode::invalid_argument, "one more", [&] {
    encoder.record(commands, device.upload(input), chunks, device.allocate<std::byte>(999),
                   device.allocate<u32>(1));
  }));
}

TEST(Compression, FitsTheLeastThatWebGpuOffers) {
  for (const Format format : written_formats) {
    for (const Kernel& kernel : codec::make_encoder({.format = format})->kernels()) {
      if (!kernel.name().starts_with("find_matches_")) {
        EXPECT_NO_THROW(reflect(kernel, Limits{})) << kernel.name();
      }
    }
  }
}

TEST(BlockPlan, KeepsEachWaveUnderTheMemoryAndInOneBinding) {
  constexpr u64 mib = 1 << 20;
  const std::vector<Extent> chunks{
      {0, 30 * mib}, {u64{5} << 30, 10}, {(u64{5} << 30) + 99, block + 1}, {7, 0}};
  u64 planned = 0;
  for (const codec::BlockWave& wave : codec::plan_blocks(
           chunks, {.scratch_per_byte = 6, .memory = 50 * mib, .binding_bytes = 128 * mib})) {
    EXPECT_LE(6 * wave.scratch_bytes, 50 * mib);
    EXPECT_LE(wave.input.size, 128 * mib);
    EXPECT_EQ(wave.blocks[0].history, 0);
    for (const codec::InputBlock& one : wave.blocks) {
      EXPECT_EQ(wave.input.offset + one.input, chunks[one.chunk].offset + one.before);
      planned += one.size;
    }
  }
  EXPECT_EQ(planned, (30 * mib) + 10 + block + 1);
}

std::vector<u32> code_lengths(const std::vector<u32>& counts, u32 max_bits) {
  const auto symbols = static_cast<u32>(counts.size());
  const Kernel find{
      "find", {"counts", "lengths"}, [&](InOut<u32> from, Out<u32> to) {
        const SharedArray<u32> lengths("found", symbols);
        codec::LengthFinder(symbols, max_bits).find(from, {0, symbols}, max_bits, lengths);
        to[local_index()] = lengths[local_index()];
      }};
  std::vector<u32> lengths(symbols);
  reference_device().run(find, groups(1), reference_device().upload(counts), lengths);
  return lengths;
}

TEST(CodeLengths, AreAsShortAsHuffmansWhereThoseFit) {
  std::mt19937 random(1);
  std::vector<u32> counts(256);
  std::ranges::generate(counts, [&] { return 20 + (random() % (2U << random() % 9)); });
  std::priority_queue<u64, std::vector<u64>, std::greater<>> trees(counts.begin(), counts.end());
  u64 huffman_bits = 0;
  while (trees.size() > 1) {
    u64 pair = 0;
    for (int half = 0; half < 2; ++half, trees.pop()) {
      pair += trees.top();
    }
    huffman_bits += pair;
    trees.push(pair);
  }
  EXPECT_EQ(
      std::inner_product(counts.begin(), counts.end(), code_lengths(counts, 15).begin(), u64{0}),
      huffman_bits);
}

TEST(CodeLengths, AreCompleteUnderTheLimit) {
  for (const u32 max_bits : {7, 11, 15}) {
    const std::vector<u32> lengths = code_lengths(fibonacci(22), max_bits);
    EXPECT_EQ(std::ranges::max(lengths), max_bits);
    u32 taken = 0;
    for (const u32 length : lengths) {
      taken += 1U << (15 - length);
    }
    EXPECT_EQ(taken, 1U << 15);
  }
}

}  // namespace
}  // namespace billow::test
