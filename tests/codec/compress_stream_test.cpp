/// Compression by one call and as a stream.

#include <zlib.h>

#include "codec/compressed.hpp"
#include "codec/encode/encoder.hpp"

namespace billow::test {
namespace {

constexpr u64 mib = 1 << 20;

/// It passes the end of a frame and of the smallest slab, and is quick on any device.
Data long_input(u64 bytes) {
  Data data(bytes);
  for (u64 at = 0; at + 3000 < bytes; at += mib / 3) {
    std::ranges::copy(mixture(3000, static_cast<u32>(at)), &data[at]);
  }
  return data;
}

struct Collected {
  explicit Collected(const CompressOptions& options)
      : stream(best_device(), options, [this](View bytes) { append(output, bytes); }) {}

  Data output;
  CompressStream stream;
};

using CompressedStream = testing::TestWithParam<Format>;
INSTANTIATE_TEST_SUITE_P(Of, CompressedStream, testing::ValuesIn(written_formats), format_name);

TEST_P(CompressedStream, OneCallRoundTripsWithinItsBound) {
  const CompressOptions options{.format = GetParam()};
  for (const Data& original : {Data{}, text(5), noise(70'000), long_input(mib)}) {
    Data room(compress_bound(original.size(), options));
    room.resize(compress(best_device(), original, room, options));
    EXPECT_TRUE(decodes_to(GetParam(), room, original));
    EXPECT_TRUE(same(decompress(best_device(), room, {.format = GetParam()}), original));
  }
}

TEST_P(CompressedStream, DoesNotDependOnTheWritesOrTheMemory) {
  const Device& device = best_device();
  const Data original = long_input((2 * mib) + 1);
  const Data whole = compress(device, device.upload(original), {.format = GetParam()});
  EXPECT_TRUE(decodes_to(GetParam(), whole, original));

  Collected pieces({.format = GetParam(), .memory = 1});
  View rest = original;
  const auto take = [&](u64 bytes) {
    return std::exchange(rest, rest.subspan(bytes)).first(bytes);
  };
  pieces.stream.write(take(3));
  const Buffer<std::byte> reused = device.upload(take(mib + 2));
  pieces.stream.write(reused);
  device.write(reused, Data(reused.size(), std::byte{1}));
  pieces.stream.write(take(0));
  pieces.stream.write_from([&](std::span<std::byte> space) {
    const View some = take(std::min<u64>({space.size(), rest.size(), 9999}));
    std::ranges::copy(some, space.begin());
    return some.size();
  });
  EXPECT_EQ(pieces.stream.finish(), whole.size());
  EXPECT_TRUE(same(pieces.output, whole));
}

TEST_P(CompressedStream, IsWholeAfterFlushes) {
  for (const bool checksum : {false, true}) {
    Collected flushed({.format = GetParam(), .checksum = checksum});
    flushed.stream.flush();
    for (const Data& part : {text(7001), noise(30)}) {
      flushed.stream.write(part);
      flushed.stream.flush();
    }
    flushed.stream.finish();
    EXPECT_TRUE(decodes_to(GetParam(), flushed.output, joined({text(7001), noise(30)})));
  }
}

TEST(CompressedStream, AFlushDeliversAllTheInputSoFar) {
  const Data original = text(5000);
  Collected zstd({});
  Collected zlib({.format = Format::zlib});
  for (Collected* one : {&zstd, &zlib}) {
    one->stream.write(original);
    one->stream.flush();
  }
  EXPECT_TRUE(decodes_to(Format::zstd, zstd.output, original));
  Data output(original.size() + 1);
  uLongf size = output.size();
  EXPECT_NE(uncompress(reinterpret_cast<Bytef*>(output.data()), &size,
                       reinterpret_cast<const Bytef*>(zlib.output.data()), zlib.output.size()),
            Z_OK);
  EXPECT_TRUE(same(View(output).first(size), original));
}

TEST(CompressedStream, BgzfMembersStateTheirSizes) {
  const Data original = joined({noise(70'000), long_input(mib)});
  const CompressOptions options{.format = Format::gzip, .seekable = true, .memory = 1};
  const Data file = compress(best_device(), original, options);
  EXPECT_LE(file.size(), compress_bound(original.size(), options));
  View rest = original;
  View member;
  for (u64 at = 0; at < file.size(); at += member.size()) {
    ASSERT_EQ(text_of(View(file).subspan(at + 12, 2)), "BC");
    member = View(file).subspan(at, number_at(file, at + 16, 2) + 1);
    const u64 bytes = number_at(member, member.size() - 4, 4);
    ASSERT_EQ(bytes, std::min<u64>(rest.size(), 0xFF00));
    ASSERT_TRUE(decodes_to(Format::gzip, member, rest.first(bytes)));
    rest = rest.subspan(bytes);
  }
  // The SAM specification, 4.1.2.
  EXPECT_TRUE(same(member, bytes({0x1F, 0x8B, 8,    4, 0, 0, 0, 0, 0, 0xFF, 6, 0, 0x42, 0x43,
                                  2,    0,    0x1B, 0, 3, 0, 0, 0, 0, 0,    0, 0, 0,    0})));
}

TEST(CompressedStream, ASeekTableListsEachFrame) {
  const Data original = long_input((2 * mib) + 500);
  const CompressOptions options{.seekable = true};
  Data file(compress_bound(original.size(), options));
  file.resize(compress(best_device(), original, file, options));
  EXPECT_TRUE(decodes_to(Format::zstd, file, original));
  ASSERT_EQ(number_at(file, file.size() - 4, 4), 0x8F92EAB1);
  ASSERT_EQ(number_at(file, file.size() - 9, 5), 3);
  const u64 entries = file.size() - 9 - 24;
  u64 at = 0;
  for (u64 frame = 0; frame < 3; ++frame) {
    const View own = View(file).subspan(at, number_at(file, entries + (8 * frame), 4));
    EXPECT_TRUE(decodes_to(
        Format::zstd, own,
        View(original).subspan(frame * mib, number_at(file, entries + (8 * frame) + 4, 4))));
    at += own.size();
  }
  EXPECT_EQ(at + 8, entries);
  EXPECT_EQ(number_at(file, at, 4), 0x184D2A5E);
}

TEST(CompressedStream, HasAChecksumUnlessAskedNotTo) {
  for (const Format format : {Format::zstd, Format::lz4}) {
    Data checked = compress(best_device(), noise(500), {.format = format});
    EXPECT_EQ(compress(best_device(), noise(500), {.format = format, .checksum = false}).size(),
              checked.size() - 4);
    checked[100] ^= std::byte{1};
    Data output(500);
    EXPECT_FALSE(stock::decode(format, checked, output));
  }
}

TEST(CompressedStream, StaysUnderItsMemory) {
  const Device device = Device::open();
  constexpr u64 memory = 16 * mib;
  const Data original(12 * mib);
  EXPECT_TRUE(decodes_to(Format::zstd, compress(device, original, {.level = 1, .memory = memory}),
                         original));
  EXPECT_LE(device.statistics().peak_device_bytes, memory);
}

/// These need a GPU, and about 10 GiB of memory on it and on the host.
class LargestInputs : public testing::Test {
 protected:
  void SetUp() override {
    if (setting("BILLOW_LARGEST", 0) == 0) {
      GTEST_SKIP() << "set BILLOW_LARGEST=1";
    }
  }

  /// It repeats from too far back to be found, so its first 200 MiB have hardly a match.
  static Data input_of(u64 bytes) {
    const Data first = noise(mib + 1);
    const Data later = mixture((3 * mib) + 1);
    Data data;
    data.reserve(bytes + later.size());
    while (data.size() < bytes) {
      append(data, data.size() < 200 * mib ? first : later);
    }
    data.resize(bytes);
    return data;
  }

  const Device& device = best_device();
};

TEST_F(LargestInputs, AChunkMayFillABindingAndABatchSeveral) {
  const u64 limit = codec::max_chunk_input(device.info().limits);
  const Data original = input_of(limit + 1);
  const Buffer<std::byte> input = device.upload(original);
  const std::vector<Extent> chunks{{1, limit}, {3, limit / 8}};
  for (const Format format : {Format::lz4_block, Format::snappy, Format::zstd, Format::blosc}) {
    const BatchEncoder encoder(device, {.format = format, .blosc = {.element_bytes = 4}});
    const Buffer<std::byte> output = device.allocate<std::byte>(encoder.bound(chunks));
    const std::vector<Extent> results = encoder.run(input, chunks, output);
    const Data packed = device.read(output.slice(0, results[1].offset + results[1].size));
    for (const u32 chunk : {0, 1}) {
      EXPECT_TRUE(decodes_to(format,
                             View(packed).subspan(results[chunk].offset, results[chunk].size),
                             View(original).subspan(chunks[chunk].offset, chunks[chunk].size)))
          << format;
    }
    EXPECT_TRUE(fails_with(ErrorCode::limit_exceeded, "as one",
                           [&] { encoder.run(input, std::array{Extent{0, limit + 1}}, output); }));
  }
}

TEST_F(LargestInputs, AGzipMemberMayPassFourGiB) {
  const Data part = input_of((300 * mib) + 1);
  constexpr u32 parts = 15;
  Data tail;
  Stream decoder(device, {}, Stream::DeviceSink([](const Buffer<std::byte>&) {}));
  CompressStream stream(device, {.format = Format::gzip}, [&](View bytes) {
    decoder.write(bytes);
    tail = joined({View(tail).last(std::min<u64>(tail.size(), 8)),
                   bytes.last(std::min<u64>(bytes.size(), 8))});
  });
  const uLong crc_of_part = crc32_z(0, reinterpret_cast<const Bytef*>(part.data()), part.size());
  uLong crc = 0;
  for (u32 number = 0; number < parts; ++number) {
    stream.write(part);
    crc = crc32_combine(crc, crc_of_part, std::ssize(part));
  }
  stream.finish();
  EXPECT_EQ(decoder.finish().output_bytes, parts * part.size());
  EXPECT_EQ(number_at(tail, tail.size() - 8, 4), crc);
}

TEST(CompressedStream, KeepsThrowingItsFirstError) {
  CompressStream stream(best_device(), {},
                        [](View) { throw Error(ErrorCode::internal, "the disk is full", ""); });
  stream.write(text(100));
  EXPECT_TRUE(fails_with(ErrorCode::internal, "the disk is full", [&] { stream.flush(); }));
  EXPECT_TRUE(fails_with(ErrorCode::internal, "the disk is full", [&] { stream.finish(); }));

  Collected finished({});
  finished.stream.finish();
  EXPECT_TRUE(
      fails_with(ErrorCode::invalid_argument, "finished", [&] { finished.stream.write(text(1)); }));

  Data room(100);
  EXPECT_TRUE(fails_with(ErrorCode::limit_exceeded, "does not fit in 100",
                         [&] { compress(best_device(), noise(100), room); }));
}

}  // namespace
}  // namespace billow::test
