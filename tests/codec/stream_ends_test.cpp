/// Where a stream begins and ends: telling its format, pauses in its input, and what follows it.

#include "support/batch.hpp"
#include "support/refusal.hpp"

namespace billow::test {
namespace {

StreamSummary summary_of(View input, View original, const DecompressOptions& options = {}) {
  Data output;
  Stream stream(best_device(), options, [&](View bytes) { append(output, bytes); });
  stream.write(input);
  const StreamSummary summary = stream.finish();
  EXPECT_TRUE(same(output, original));
  return summary;
}

/// A source that gives at most `step` bytes a call.
StreamReader::Source source_of(View& input, u64 step = ~u64{0}) {
  return [&input, step](std::span<std::byte> space) {
    const u64 count = std::min({step, space.size(), input.size()});
    std::ranges::copy(input.first(count), space.begin());
    input = input.subspan(count);
    return count;
  };
}

void read_all(StreamReader& reader, Data& output) {
  Data part(70'001);
  while (const std::size_t count = reader.read(part)) {
    append(output, View(part).first(count));
  }
}

TEST(StreamEnds, GzipMembersAfterZerosAreDecoded) {
  const Data member = encode(Format::gzip, text(500));
  for (const u64 zeros : {1, 2, 3, 512, 8192, 300'001}) {
    const Data input = joined({member, Data(zeros), member, Data(zeros)});
    EXPECT_TRUE(same(decompress(best_device(), input, {.memory = 1 << 20}),
                     joined({text(500), text(500)})));
    TestBatch batch;
    batch.add_valid(input, joined({text(500), text(500)}));
    batch.run(best_device(), {.format = Format::gzip});
  }
}

TEST(StreamEnds, OneCallRefusesWhatItWouldLeaveOut) {
  const Data member = encode(Format::gzip, text(500));
  Data members = joined({member, member, member});
  members[member.size()] ^= std::byte{1};
  const Data stream = encode(Format::zlib, text(500));
  for (const Data& input : {members, joined({stream, stream})}) {
    EXPECT_TRUE(is_refused(input, "more bytes follow"));
    Data room(5000);
    EXPECT_THROW(decompress(best_device(), input, room), DataError);
    EXPECT_THROW(decompress_to_device(best_device(), input), DataError);
    EXPECT_TRUE(same(decompress(best_device(), input, {.allow_stray_bytes = true}), text(500)));

    View left = input;
    Data output;
    StreamReader reader(best_device(), {}, source_of(left));
    EXPECT_THROW(read_all(reader, output), DataError);
    EXPECT_TRUE(same(output, text(500)));
  }
  EXPECT_TRUE(same(decompress(best_device(), joined({stream, bytes_of("x^ is text")})), text(500)));
}

TEST(StreamEnds, AreToldByTheSummaryAndByABatch) {
  const Data original = text(2000);
  for (const Format format : {Format::zlib, Format::deflate, Format::gzip}) {
    const Data data = encode(format, original);
    const Data input = joined({data, text(70'000)});
    const StreamSummary summary = summary_of(input, original, {.format = format, .memory = 1});
    EXPECT_EQ(summary.input_bytes, data.size());
    EXPECT_EQ(summary.trailing_bytes, 70'000);
    EXPECT_FALSE(summary.another_stream_follows);

    const std::array chunks{Chunk{{0, input.size()}, {0, 2000}}, Chunk{{0, 9}, {2000, 2000}}};
    std::array<u32, 2> consumed{7, 7};
    Data output(4000);
    const auto results =
        BatchDecoder(best_device(), {.format = format}).run(input, chunks, output, consumed);
    EXPECT_EQ(results[0].status,
              format == Format::gzip ? ChunkStatus::stray_bytes : ChunkStatus::ok);
    EXPECT_THAT(consumed, testing::ElementsAre(data.size(), 0));
  }
}

TEST(StreamEnds, BgzfWithoutItsEmptyLastMemberIsTold) {
  const auto block = [](View original) {
    const Data member = encode(Format::gzip, original);
    const int size = static_cast<int>(member.size()) + 7;
    return joined(
        {bytes({0x1F, 0x8B, 8, 4, 0, 0, 0, 0, 0, 0xFF, 6, 0, 'B', 'C', 2, 0, size, size >> 8}),
         View(member).subspan(10)});
  };
  EXPECT_TRUE(summary_of(block(text(99)), text(99)).lacks_end_marker);
  EXPECT_FALSE(summary_of(joined({block(text(99)), block({})}), text(99)).lacks_end_marker);
  EXPECT_FALSE(summary_of(encode(Format::gzip, text(99)), text(99)).lacks_end_marker);
}

TEST(StreamEnds, AnErrorInTheDataSaysItsKind) {
  const auto status_for = [](View input) {
    try {
      decompress(best_device(), input);
    } catch (const DataError& error) {
      return error.status();
    }
    return ChunkStatus::ok;
  };
  Data member = encode(Format::gzip, text(500));
  EXPECT_EQ(status_for(View(member).first(100)), ChunkStatus::truncated);
  member.end()[-5] ^= std::byte{1};
  EXPECT_EQ(status_for(member), ChunkStatus::bad_checksum);
  EXPECT_EQ(status_for(text(100)), ChunkStatus::corrupt);
}

TEST(Detection, ConfirmsZlibByDecoding) {
  for (const Data& plain : {joined({bytes_of("HK,Hong Kong,caf\xE9\n")}),
                            joined({bytes_of("x^2\n")}), joined({bytes_of("HK"), noise(5000)})}) {
    EXPECT_TRUE(same(decompress(best_device(), plain, {.allow_plain = true}), plain));
  }
  const Data small_window = encode(Format::zlib, text(9000), {.window_log = 12});
  EXPECT_TRUE(same(decompress(best_device(), small_window, {.allow_plain = true}), text(9000)));
  Data damaged = encode(Format::zlib, text(9000));
  damaged[2] = std::byte{0xFF};
  EXPECT_TRUE(is_refused(damaged, "the zlib data is corrupt", {.allow_plain = true}));
}

TEST(Detection, DoesNotPassUnreadableCompressedInputAsPlain) {
  for (const char* name : {"a.lz4", "A.XZ", "folder.txt/a.br"}) {
    EXPECT_TRUE(is_refused(noise(500), "", {.allow_plain = true, .name = name})) << name;
    EXPECT_TRUE(
        same(decompress(best_device(), text(500), {.allow_plain = true, .name = name}), text(500)));
  }
  EXPECT_TRUE(same(decompress(best_device(), noise(500), {.allow_plain = true, .name = "a.gz/b"}),
                   noise(500)));
  EXPECT_TRUE(is_refused(joined({bytes_of("LZIP\1"), noise(99)}), "lzip", {.allow_plain = true}));
}

TEST(Flush, DeliversAllThatTheInputSoFarHolds) {
  for (const Format format : {Format::automatic, Format::gzip, Format::zstd, Format::lz4}) {
    Data output;
    Data expected;
    Stream stream(best_device(), {.allow_plain = true}, [&](View bytes) { append(output, bytes); });
    for (const View line : {bytes_of("a\n"), bytes_of("two two two two\n")}) {
      const Data input = format == Format::automatic ? joined({line}) : encode(format, line);
      stream.write(View(input).first(1));
      stream.flush();
      stream.write(View(input).subspan(1));
      stream.flush();
      append(expected, line);
      EXPECT_TRUE(same(output, expected)) << format;
    }
    EXPECT_EQ(stream.finish().format, format);
  }
}

TEST(StreamReader, GivesTheOutputHoweverItsInputComes) {
  const Data original = mixture(900'000);
  for (const Format format : {Format::gzip, Format::zstd}) {
    const Data compressed = encode(format, original);
    for (const u64 step : {u64{50'001}, ~u64{0}}) {
      View left = compressed;
      Data output;
      StreamReader reader(best_device(), {.memory = 4 << 20}, source_of(left, step));
      read_all(reader, output);
      EXPECT_TRUE(same(output, original));
      EXPECT_EQ(reader.summary().input_bytes, compressed.size());
    }
  }
}

TEST(StreamReader, AsksForNoInputWhileItHasOutputToGive) {
  const Data member = encode(Format::gzip, text(100));
  View left = member;
  int calls = 0;
  StreamReader reader(best_device(), {}, [&](std::span<std::byte> space) {
    calls += 1;
    return source_of(left)(space);
  });
  EXPECT_EQ(calls, 0);
  Data part(60);
  EXPECT_EQ(reader.read(part), 60);
  EXPECT_EQ(reader.read(part), 40);
  EXPECT_EQ(calls, 1);
  EXPECT_EQ(reader.read(part), 0);
}

TEST(Headers, AZlibDictionaryWithAnIdOfZeroIsAskedFor) {
  const Data input =
      joined({bytes({0x78, 0xBB, 0, 0, 0, 0}), View(encode(Format::zlib, text(9))).subspan(2)});
  EXPECT_TRUE(is_refused(input, "needs a dictionary"));
}

TEST(Headers, AZstdWindowOfFourGibibytesIsOverTheLimit) {
  const Data input = bytes({0x28, 0xB5, 0x2F, 0xFD, 0, 0xB0, 9, 0, 0, 7});
  EXPECT_TRUE(fails_with(ErrorCode::limit_exceeded, "window of 4 GiB",
                         [&] { decompress(best_device(), input); }));
  TestBatch batch;
  batch.add(input, 1);
  batch.run(best_device(), {.format = Format::zstd});
  EXPECT_EQ(batch.results[0].status, ChunkStatus::over_limit);
}

}  // namespace
}  // namespace billow::test
