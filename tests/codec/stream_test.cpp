#include <zlib.h>

#include <algorithm>

#include "support/refusal.hpp"

namespace billow::test {
namespace {

/// So little that a megabyte takes several slabs.
constexpr u64 small_budget = 4 << 20;

using Streams = testing::TestWithParam<Format>;
INSTANTIATE_TEST_SUITE_P(Of, Streams,
                         testing::Values(Format::gzip, Format::zlib, Format::zstd, Format::lz4),
                         format_name);

stock::Settings with_small_blocks(Format format) {
  return {
      .window_log = format == Format::lz4 ? 16 : 0, .content_size = false, .linked_blocks = true};
}

/// Decodes in one slab, and in many.
void expect_decodes(View compressed, View original, DecompressOptions options = {},
                    Location where = Location::current()) {
  EXPECT_TRUE(same(decompress(best_device(), compressed, options), original))
      << "from line " << where.line();
  options.memory = small_budget;
  EXPECT_TRUE(same(decompress(best_device(), compressed, options), original))
      << "in slabs, from line " << where.line();
}

TEST_P(Streams, AreDetectedAndDecodedAcrossSlabs) {
  const Data original = mixture(2'000'000);
  expect_decodes(encode(GetParam(), original, with_small_blocks(GetParam())), original);
  expect_decodes(encode(GetParam(), {}), {});
}

TEST_P(Streams, TakePiecesOfAnySizeFromHostAndDevice) {
  const Device& device = best_device();
  const Data original = text(1'200'000);
  const Data compressed = encode(GetParam(), original, with_small_blocks(GetParam()));
  const Buffer<std::byte> resident = device.upload(compressed);
  std::vector<Buffer<std::byte>> kept;
  Stream stream(device, {.memory = small_budget},
                [&](const Buffer<std::byte>& bytes) { kept.push_back(bytes); });
  std::mt19937 random(static_cast<u32>(GetParam()));
  for (u64 at = 0; at < compressed.size();) {
    const u64 size = std::min<u64>(random() % (u64{1} << random() % 18), compressed.size() - at);
    random() % 2 == 0 ? stream.write(View(compressed).subspan(at, size))
                      : stream.write(resident.slice(at, size));
    at += size;
  }
  const StreamSummary summary = stream.finish();
  Data output;
  for (const Buffer<std::byte>& bytes : kept) {
    append(output, device.read(bytes));
  }
  EXPECT_TRUE(same(output, original));
  EXPECT_EQ(summary.format, GetParam());
  EXPECT_EQ(summary.output_bytes, original.size());
}

TEST_P(Streams, CarryTheirChecksumAcrossSlabs) {
  const Data original = text(900'000);
  Data compressed = encode(GetParam(), original, with_small_blocks(GetParam()));
  compressed.end()[GetParam() == Format::gzip ? -5 : -1] ^= std::byte{0x40};
  EXPECT_TRUE(is_refused(compressed, "checksum does not match", {.memory = small_budget}));
  EXPECT_TRUE(fails_with(ErrorCode::invalid_data, "checksum", [&] {
    Stream stream(best_device(), {}, [](const Buffer<std::byte>&) {});
    stream.write(compressed);
    stream.finish();
  }));
  expect_decodes(compressed, original, {.verify = false});
}

TEST_P(Streams, CutShortAtAnyPointAreRefused) {
  const Data whole = encode(GetParam(), text(300));
  for (u64 size = 0; size < whole.size(); ++size) {
    ASSERT_TRUE(is_refused(View(whole).first(size), size < 4 ? "" : "truncated")) << size;
  }
}

TEST_P(Streams, WithARatioFarAboveAThousandStayInTheBudget) {
  const Device& device = best_device();
  const auto peak_for = [&](u64 size) {
    const Data compressed = encode(GetParam(), Data(size), with_small_blocks(GetParam()));
    device.trim();
    const u64 held = device.statistics().device_bytes;
    u64 zeros = 0;
    Stream stream(device, {.memory = 4 * small_budget},
                  [&](View bytes) { zeros += std::ranges::count(bytes, std::byte{0}); });
    stream.write(compressed);
    stream.finish();
    EXPECT_EQ(zeros, size);
    return device.statistics().peak_device_bytes - held;
  };
  EXPECT_LT(peak_for(20 << 20), GetParam() == Format::zstd ? 24 * small_budget : 4 * small_budget);
}

TEST_P(Streams, StopAtTheirLimitOfOutput) {
  const Data compressed = encode(GetParam(), text(1000));
  EXPECT_TRUE(
      is_refused(compressed, "limit of 999 bytes", {.max_output = 999}, ErrorCode::limit_exceeded));
  Data output(1000);
  EXPECT_EQ(decompress(best_device(), compressed, output), 1000);
  EXPECT_TRUE(same(output, text(1000)));
  EXPECT_TRUE(fails_with(ErrorCode::limit_exceeded, "limit", [&] {
    decompress(best_device(), compressed, std::span(output).first(999));
  }));
}

TEST(Streams, MayBeJoinedWithEmptyOnesAmongThem) {
  const Data first = text(400'000);
  const Data second = mixture(300'000);
  for (const Format format : {Format::gzip, Format::zstd, Format::lz4}) {
    const Data empty = encode(format, {});
    expect_decodes(
        joined({empty, encode(format, first), empty, empty, encode(format, second), empty}),
        joined({first, second}));
  }
}

TEST(Streams, MayHaveAHundredThousandTinyMembers) {
  for (const Format format : {Format::gzip, Format::zstd, Format::lz4}) {
    const std::array lines{bytes_of("one\n"), bytes_of(""), bytes_of("three three three\n"),
                           bytes_of("4")};
    Data group;
    for (const View line : lines) {
      append(group, encode(format, line));
    }
    Data compressed;
    Data original;
    for (u32 count = 0; count < (format == Format::gzip ? 100'000U : 10'000U);
         count += lines.size()) {
      append(compressed, group);
      append(original, joined({lines[0], lines[2], lines[3]}));
    }
    EXPECT_TRUE(same(decompress(best_device(), compressed), original)) << format;
  }
}

TEST(Streams, OfRawDataNeedTheirFormatNamed) {
  const Data original = mixture(700'000);
  for (const Format format : {Format::deflate, Format::lz4_block}) {
    expect_decodes(encode(format, original), original, {.format = format});
    EXPECT_TRUE(is_refused(encode(format, original), "name the format"));
  }
}

TEST(Streams, UseTheirDictionaryInLaterSlabs) {
  const Data dictionary = noise(30'000);
  const Data original = joined({View(dictionary).last(500), text(600'000), dictionary});
  for (const Format format : {Format::zlib, Format::zstd}) {
    expect_decodes(encode(format, original, {.level = 9, .dictionary = dictionary}), original,
                   {.dictionary = dictionary});
  }
  EXPECT_TRUE(
      is_refused(encode(Format::zlib, original, {.dictionary = dictionary}), "needs a dictionary"));
}

TEST(Streams, AllocateNothingForWhatAHeaderClaims) {
  const Device& device = best_device();
  // A window of 2 GiB and a size of a terabyte, before one raw byte.
  const Data boast =
      bytes({0x28, 0xB5, 0x2F, 0xFD, 0xC0, 0xA8, 0, 0, 0, 0, 0, 1, 0, 0, 9, 0, 0, 7});
  device.trim();
  const u64 held = device.statistics().device_bytes;
  EXPECT_TRUE(is_refused(boast, "not of the size that it states"));
  EXPECT_LT(device.statistics().peak_device_bytes - held, 16 << 20);
}

TEST(Streams, SayWhatElseTheInputIs) {
  EXPECT_TRUE(is_refused(bytes_of("x^2 is plain text\n"), "is plain text"));
  EXPECT_TRUE(is_refused(bytes({0xFD, '7', 'z', 'X', 'Z', 0, 0}), "is xz data"));
  EXPECT_TRUE(is_refused(bytes_of("BZh91AY&SY"), "is bzip2 data"));
  EXPECT_TRUE(is_refused(bytes({'P', 'K', 3, 4, 20, 0}), "is a zip archive"));
  EXPECT_TRUE(is_refused({}, "is empty"));
  EXPECT_TRUE(is_refused({}, "is empty", {.format = Format::zstd}));
  EXPECT_TRUE(is_refused(encode(Format::zstd, text(9)), "is zstd data, not gzip",
                         {.format = Format::gzip}));
}

TEST(Streams, MayStayOnTheDeviceInOneBuffer) {
  const Device& device = best_device();
  const Data original = mixture(700'001);
  const Data compressed = encode(Format::zstd, original);
  const Buffer<std::byte> made = decompress_to_device(device, compressed, {.memory = small_budget});
  EXPECT_TRUE(same(device.read(made), original));
  const Buffer<std::byte> given = device.allocate<std::byte>(original.size() + 1);
  EXPECT_EQ(decompress_to_device(device, compressed, given.slice(1, original.size())),
            original.size());
  EXPECT_TRUE(same(device.read(given), joined({bytes({0}), original})));
  EXPECT_TRUE(fails_with(ErrorCode::limit_exceeded, "limit",
                         [&] { decompress_to_device(device, compressed, given.slice(0, 100)); }));
}

TEST(Streams, PassPlainInputOnIfThatIsAllowed) {
  for (const Data& plain :
       {Data(), joined({bytes_of("BZh is text")}), joined({bytes_of("80,caf\xE9,")}),
        joined({text(100), noise(300'001)})}) {
    EXPECT_TRUE(same(
        decompress(best_device(), plain, {.memory = small_budget, .allow_plain = true}), plain));
  }
}

TEST(Streams, KeepThrowingWhatTheSinkThrew) {
  Stream stream(best_device(), {.memory = small_budget}, [](View) {
    throw Error(ErrorCode::invalid_argument, "the disk is full", "make room");
  });
  EXPECT_TRUE(fails_with(ErrorCode::invalid_argument, "disk is full", [&] {
    stream.write(encode(Format::zstd, text(2'000'000)));
    stream.finish();
  }));
  EXPECT_TRUE(fails_with(ErrorCode::invalid_argument, "disk is full", [&] { stream.finish(); }));
}

TEST(Gzip, OfOneKindOfBlockIsSplitAndResumed) {
  const Data original = text(1'000'000);
  expect_decodes(encode(Format::gzip, original, {.strategy = Z_FIXED}), original);
  expect_decodes(encode(Format::gzip, original, {.level = 0}), original);
}

/// A dynamic header from zlib, and then that block's symbols over and over.
TEST(Gzip, OfOneEnormousBlockIsResumedInsideIt) {
  // With two letters and no matches, each 8 letters take whole bytes, so the middle can repeat.
  Data unit;
  std::generate_n(std::back_inserter(unit), 8000,
                  [at = 0]() mutable { return static_cast<std::byte>("abab"[at++ % 4]); });
  const Data one = encode(Format::deflate, unit, {.strategy = Z_HUFFMAN_ONLY});
  Data compressed(one.begin(), one.begin() + 300);
  Data original = unit;
  for (u32 count = 0; count < 500; ++count) {
    append(compressed, View(one).subspan(300, 600));
    append(original, View(unit).first(3200));
  }
  append(compressed, View(one).subspan(300));
  Data by_zlib(original.size());
  ASSERT_EQ(stock::decode(Format::deflate, compressed, by_zlib), original.size());
  expect_decodes(compressed, original, {.format = Format::deflate});
}

TEST(Gzip, InsideAGzipOffersOnlyFalseStarts) {
  const Data member = encode(Format::gzip, text(200'000));
  const Data inner = joined({member, member, member, member, member, member});
  expect_decodes(encode(Format::gzip, inner), inner);
  expect_decodes(encode(Format::gzip, inner, {.level = 0}), inner);
}

TEST(Streams, MayBeFlushedAfterEveryLine) {
  const Data original = text(300'000);
  for (const int flush : {Z_PARTIAL_FLUSH, Z_SYNC_FLUSH, Z_FULL_FLUSH}) {
    expect_decodes(encode(Format::gzip, original, {.flush_every = 70, .flush = flush}), original);
  }
  expect_decodes(encode(Format::zstd, original, {.flush_every = 70}), original);
  expect_decodes(encode(Format::lz4, original, {.flush_every = 70, .linked_blocks = true}),
                 original);
}

TEST(Gzip, OfBgzfBlocksIsOrdinary) {
  const Data original = text(500'000);
  Data compressed;
  for (u64 at = 0; at < original.size() + 65280; at += 65280) {
    const Data member =
        encode(Format::gzip,
               View(original)
                   .subspan(std::min(at, original.size()))
                   .first(std::min<u64>(65280, original.size() - std::min(at, original.size()))));
    const int size = static_cast<int>(member.size()) + 7;
    append(compressed, joined({bytes({0x1F, 0x8B, 8, 4, 0, 0, 0, 0, 0, 0xFF, 6, 0, 'B', 'C', 2, 0,
                                      size, size >> 8}),
                               View(member).subspan(10)}));
  }
  expect_decodes(compressed, original);
}

TEST(Gzip, HeaderFieldsAreSkippedAndTheirCrcChecked) {
  const Data original = text(100);
  Data header = joined({bytes({0x1F, 0x8B, 8, 0x1F, 1, 2, 3, 4, 0, 3, 2, 0, 0, 0}),
                        Data(100'000, std::byte{'n'}), bytes({0, 'c', 0})});
  const auto crc = static_cast<int>(
      crc32_z(0, reinterpret_cast<const Bytef*>(header.data()), header.size()) & 0xFFFF);
  const Data member = encode(Format::gzip, original);
  expect_decodes(joined({header, bytes({crc, crc >> 8}), View(member).subspan(10)}), original);
  EXPECT_TRUE(is_refused(joined({header, bytes({crc + 1, crc >> 8}), View(member).subspan(10)}),
                         "checksum"));
}

TEST(Streams, TreatBytesAfterTheirEndAsTheStockToolsDo) {
  const Data original = text(1000);
  const auto has_stray_bytes = [&](Format format, View after) {
    Data output;
    Stream stream(best_device(), {.memory = small_budget},
                  [&](View bytes) { append(output, bytes); });
    stream.write(joined({encode(format, original), after}));
    const bool stray = stream.finish().stray_bytes;
    EXPECT_TRUE(same(output, original));
    return stray;
  };
  EXPECT_FALSE(has_stray_bytes(Format::gzip, Data(300'000)));
  EXPECT_TRUE(has_stray_bytes(Format::gzip, joined({Data(300'000), bytes({1})})));
  EXPECT_TRUE(has_stray_bytes(Format::gzip, bytes_of("junk")));
  EXPECT_FALSE(has_stray_bytes(Format::zlib, noise(500'000)));
  EXPECT_TRUE(is_refused(joined({encode(Format::gzip, original), bytes({0x1F})}), "truncated"));
  EXPECT_TRUE(is_refused(joined({encode(Format::zstd, original), bytes_of("junk")}),
                         "after its last frame"));
  EXPECT_TRUE(is_refused(joined({encode(Format::lz4, original), bytes_of("junk")}),
                         "after its last frame"));
}

TEST(Streams, AreToldApartBehindSkippableFrames) {
  const Data original = text(1000);
  const Data as_pzstd_writes = bytes({0x50, 0x2A, 0x4D, 0x18, 4, 0, 0, 0, 1, 2, 3, 4});
  const Data large = joined({bytes({0x5F, 0x2A, 0x4D, 0x18, 0, 0, 8, 0}), noise(8 << 16)});
  for (const Format format : {Format::zstd, Format::lz4}) {
    const Data frame = encode(format, original);
    expect_decodes(joined({as_pzstd_writes, large, frame, large, frame, as_pzstd_writes}),
                   joined({original, original}));
  }
  expect_decodes(as_pzstd_writes, {});
  EXPECT_TRUE(is_refused(View(as_pzstd_writes).first(11), "truncated"));
}

TEST(Lz4, BlocksOfFourMebibytesFitAnyBudget) {
  const Data original = joined({text(1 << 20), Data(4 << 20)});
  expect_decodes(encode(Format::lz4, original), original);
}

TEST(Lz4, LegacyFramesEndAtTheNextMagicNumber) {
  const Data original = text(50'000);
  const Data block = encode(Format::lz4_block, original);
  const auto size = static_cast<int>(block.size());
  const Data magic = bytes({0x02, 0x21, 0x4C, 0x18});
  const Data legacy = joined({magic, bytes({size, size >> 8, 0, 0}), block});
  expect_decodes(joined({legacy, magic, legacy, encode(Format::lz4, original), legacy}),
                 joined({original, original, original, original}));
}

TEST(Zstd, IsRefusedOnlyForHistoryThatItReallyNeeds) {
  const Data far = noise(100'000);
  const Data between(6'000'000);
  const stock::Settings long_window{.window_log = 27, .content_size = false};
  expect_decodes(encode(Format::zstd, joined({far, between}), long_window), joined({far, between}));

  const Data original = joined({far, noise(3'000'000, 2), far});
  const Data compressed = encode(Format::zstd, original, long_window);
  EXPECT_TRUE(same(decompress(best_device(), compressed, {.memory = small_budget}), original));
  EXPECT_TRUE(is_refused(compressed, "needs 3100000 bytes of history", {.memory = 3 << 20},
                         ErrorCode::limit_exceeded));
}

}  // namespace
}  // namespace billow::test
