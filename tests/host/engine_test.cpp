/// The host engine, beside the stock libraries' own calls. tests/codec/invalid_test.cpp compares
/// its verdicts on damaged input with the kernels'.

#include "billow/host.hpp"
#include "support/samples.hpp"

namespace billow::test {
namespace {

using HostFormat = testing::TestWithParam<Format>;
INSTANTIATE_TEST_SUITE_P(Of, HostFormat, testing::ValuesIn(all_formats), format_name);

/// Reads all of a stream whose input comes `step` bytes at a time.
Data read_in_steps(View input, const DecompressOptions& options, u64 step) {
  host::StreamReader reader(options, [&, source = host::source_of(input)](auto space) {
    return source(space.first(std::min(space.size(), step)));
  });
  Data output;
  for (View piece = reader.next(); !piece.empty(); piece = reader.next()) {
    append(output, piece);
  }
  return output;
}

testing::AssertionResult stock_decodes(Format format, View compressed, View original) {
  Data output(original.size() + 1);
  const std::optional<u64> size = stock::decode(format, compressed, output);
  return size ? same(View(output).first(*size), original)
              : testing::AssertionFailure() << "the stock decoder refuses it";
}

TEST_P(HostFormat, DecodesInputThatComesInPiecesOfAnySize) {
  for (const auto& [size, step] :
       {std::pair{1, 1}, {3000, 1}, {700'000, 4099}, {700'000, 1 << 20}}) {
    const Data original = mixture(size);
    const Data input = encode(GetParam(), original, {.linked_blocks = true});
    EXPECT_TRUE(same(read_in_steps(input, {.format = GetParam()}, step), original)) << size;
  }
}

TEST_P(HostFormat, KeepsToTheLimitOfOutput) {
  const Data input = encode(GetParam(), text(5000));
  EXPECT_EQ(host::decompress(input, {.format = GetParam(), .max_output = 5000}).size(), 5000);
  EXPECT_TRUE(fails_with(ErrorCode::limit_exceeded, "limit of 4999 bytes", [&] {
    host::decompress(input, {.format = GetParam(), .max_output = 4999});
  }));
}

TEST_P(HostFormat, WritesWhatTheStockLibraryReads) {
  if (!can_compress(GetParam())) {
    EXPECT_THROW(host::compress({}, {.format = GetParam()}), Error);
    return;
  }
  for (const Data& original : {Data(), text(1), noise(70'000), mixture(1'200'000)}) {
    for (const u32 level : {1, 5}) {
      const Data compressed = host::compress(original, {.format = GetParam(), .level = level});
      EXPECT_TRUE(stock_decodes(GetParam(), compressed, original)) << original.size();
    }
  }
}

TEST(HostEngine, SaysThatInputCutAnywhereIsTruncated) {
  for (const Format format : {Format::gzip, Format::zlib, Format::deflate, Format::zstd,
                              Format::lz4, Format::snappy, Format::lz4_sized, Format::blosc}) {
    const Data whole = encode(format, text(900), {.flush_every = 400});
    for (u64 size = 1; size < whole.size(); ++size) {
      ASSERT_TRUE(
          fails_with(ErrorCode::invalid_data, "truncated",
                     [&] { host::decompress(View(whole).first(size), {.format = format}); }))
          << format << " " << size;
    }
  }
}

TEST(HostEngine, RefusesACompressedZstdBlockOfNoBytes) {
  const Data header = bytes({0x28, 0xB5, 0x2F, 0xFD, 0, 0});
  const Data four_sevens = bytes({0x22, 0, 0, 7});
  const Data last_raw = bytes({1, 0, 0});
  EXPECT_EQ(host::decompress(joined({header, four_sevens, last_raw})), bytes({7, 7, 7, 7}));
  for (const Data& frame : {joined({header, bytes({5, 0, 0})}),
                            joined({header, four_sevens, bytes({4, 0, 0}), last_raw})}) {
    EXPECT_TRUE(fails_with(ErrorCode::invalid_data, "header", [&] { host::decompress(frame); }));
  }
}

TEST(HostEngine, HoldsAZstdFrameToItsSizeThoughItsLastBlockIsEmpty) {
  const auto four_sevens_stated_as = [](int size) {
    return bytes({0x28, 0xB5, 0x2F, 0xFD, 0x20, size, 0x22, 0, 0, 7, 1, 0, 0});
  };
  EXPECT_EQ(host::decompress(four_sevens_stated_as(4)), bytes({7, 7, 7, 7}));
  EXPECT_TRUE(fails_with(ErrorCode::invalid_data, "size that it states",
                         [&] { host::decompress(four_sevens_stated_as(5)); }));
}

TEST(HostEngine, TakesADictionaryWhereTheKernelsDo) {
  const Data original = text(3000);
  const Data words = text(2000);
  for (const Format format : {Format::zstd, Format::zlib, Format::deflate, Format::lz4_block}) {
    const Data input = encode(format, original, {.dictionary = words});
    EXPECT_TRUE(same(host::decompress(input, {.format = format, .dictionary = words}), original));
    EXPECT_THROW(host::decompress(input, {.format = format}), DataError) << format;
  }
}

TEST(HostEngine, SkipsChecksumsOnlyOnRequest) {
  const Data original = text(3000);
  for (const auto& [format, from_end] :
       {std::pair{Format::gzip, 5}, {Format::zlib, 1}, {Format::zstd, 1}, {Format::lz4, 1}}) {
    Data input = encode(format, original);
    input[input.size() - from_end] ^= std::byte{1};
    EXPECT_TRUE(same(host::decompress(input, {.verify = false}), original));
    EXPECT_TRUE(fails_with(ErrorCode::invalid_data, "checksum", [&] { host::decompress(input); }));
  }
}

TEST(HostEngine, KeepsAZstdWindowUnderTheBudget) {
  const Data input = encode(Format::zstd, Data(20 << 20), {.window_log = 25});
  EXPECT_EQ(host::decompress(input).size(), 20 << 20);
  EXPECT_TRUE(fails_with(ErrorCode::limit_exceeded, "history",
                         [&] { host::decompress(input, {.memory = 16 << 20}); }));
}

TEST(HostEngine, CompressesAStreamOfManyRoundsAndFlushesIt) {
  const Data unit = mixture(300'000);
  for (const auto& [format, seekable] : {std::pair{Format::zstd, false},
                                         {Format::zstd, true},
                                         {Format::gzip, false},
                                         {Format::gzip, true},
                                         {Format::lz4, false}}) {
    Data original = unit;
    Data output;
    host::CompressStream stream({.format = format, .level = 1, .seekable = seekable},
                                [&](View bytes) { append(output, bytes); });
    stream.write(unit);
    stream.flush();
    host::StreamReader so_far({}, host::source_of(output));
    while (so_far.summary().output_bytes < unit.size()) {
      ASSERT_FALSE(so_far.next().empty());
    }
    for (; original.size() < 9 << 20; append(original, unit)) {
      stream.write(unit);
    }
    const u64 size = stream.finish();
    EXPECT_EQ(size, output.size());
    EXPECT_TRUE(stock_decodes(format, output, original)) << format;
    EXPECT_FALSE(host::may_lack_end_marker(output));
  }
}

TEST(HostEngine, FindsEveryMatchThatAPlainSearchDoes) {
  std::mt19937 random(1);
  const auto draw = [&](u64 size) {
    std::string letters(size, ' ');
    std::ranges::generate(letters, [&] { return "abc"[random() % 3]; });
    return letters;
  };
  for (u32 round = 0; round < 200; ++round) {
    std::vector<std::string> patterns;
    for (u64 size = 1 + (round % 3); patterns.size() <= round % 4; ++size) {
      patterns.push_back(draw(size));
    }
    const std::string haystack = draw(60);
    std::vector<Match> expected;
    for (u64 at = 0; at < haystack.size(); ++at) {
      for (u32 pattern = 0; pattern < patterns.size(); ++pattern) {
        if (haystack.substr(at).starts_with(patterns[pattern])) {
          expected.push_back({.offset = at, .pattern = pattern});
        }
      }
    }
    const host::Patterns ready(patterns);
    EXPECT_EQ(ready.find_all(haystack), expected);
    EXPECT_EQ(ready.find(haystack).has_value(), !expected.empty());
  }
}

}  // namespace
}  // namespace billow::test
