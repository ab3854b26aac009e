#include "billow/chooser.hpp"

#include <filesystem>

#include "stock/process.hpp"
#include "support/samples.hpp"

namespace billow::test {
namespace {

constexpr u64 spacing = 64 << 10;
constexpr u64 to_the_end = ~u64{0};

const Data& original() {
  static const Data data = joined({text(500'000), noise(200'000), text(400'000, 2)});
  return data;
}

/// Each `step` bytes of the original, compressed by themselves.
std::vector<Data> parts(Format format, u64 step, const stock::Settings& settings = {}) {
  std::vector<Data> all;
  for (View rest = original(); !rest.empty(); rest = rest.subspan(std::min(step, rest.size()))) {
    all.push_back(encode(format, rest.first(std::min(step, rest.size())), settings));
  }
  return all;
}

Data in_parts(Format format, u64 step, const stock::Settings& settings = {}) {
  Data file;
  for (const Data& part : parts(format, step, settings)) {
    append(file, part);
  }
  return file;
}

Data bgzf() {
  std::vector<Data> members = parts(Format::gzip, 60'000);
  members.push_back(encode(Format::gzip, {}));
  Data file;
  for (const Data& member : members) {
    const auto last = static_cast<int>(member.size() + 7);
    append(file, bytes({31, 139, 8, 4, 0, 0, 0, 0, 0, 0, 6, 0, 'B', 'C', 2, 0, last, last >> 8}));
    append(file, View(member).subspan(10));
  }
  return file;
}

/// Its frames state no size, so only the table can lead to them.
Data seekable_zstd() {
  constexpr u64 step = 100'000;
  Data file;
  Data entries;
  for (const Data& frame : parts(Format::zstd, step, {.content_size = false})) {
    append(file, frame);
    append(entries, little_endian(frame.size(), 4));
    append(entries, little_endian(step, 4));
  }
  append(file, little_endian(0x184D2A5E, 4));
  append(file, little_endian(entries.size() + 9, 4));
  append(file, entries);
  append(file, little_endian(entries.size() / 8, 4));
  append(file, bytes({0, 0xB1, 0xEA, 0x92, 0x8F}));
  return file;
}

/// Small blocks, which start at every bit of a byte.
Data plain_gzip() {
  return encode(Format::gzip, original(), {.mem_level = 4});
}

class Seeking : public testing::TestWithParam<std::string> {
 protected:
  /// The file is read as it then is, and what is read of it is counted.
  SeekableReader open(const Data& file, const std::string& index = {},
                      const DecompressOptions& options = {}) {
    SeekableFile counted{.size = [&] { return file.size(); }, .path = folder / "file"};
    counted.read = [&](u64 offset, std::span<std::byte> to) {
      const View rest = View(file).subspan(std::min(offset, file.size()));
      const View bytes = rest.first(std::min(to.size(), rest.size()));
      std::ranges::copy(bytes, to.begin());
      bytes_read += bytes.size();
      return bytes.size();
    };
    return GetParam() == "host" ? host::open_seekable(host::Chooser({.select = "host"}), counted,
                                                      options, {index, spacing})
                                : SeekableReader(best_device(), counted, options, {index, spacing});
  }

  std::string write_index(const Data& file, const std::string& name) {
    Data index;
    open(file).write_index(name, [&](View bytes) { append(index, bytes); });
    stock::write_file(folder / name, index);
    return folder / name;
  }

  static Data read(SeekableReader& reader, u64 offset, u64 size) {
    reader.seek(offset);
    Data output(std::min(size, original().size() + 1));
    u64 done = 0;
    while (const u64 count = reader.read(std::span(output).subspan(done))) {
      done += count;
    }
    output.resize(done);
    return output;
  }

  static testing::AssertionResult reads_right(SeekableReader& reader, u64 offset, u64 size) {
    const View rest = View(original()).subspan(offset);
    return same(read(reader, offset, size), rest.first(std::min(size, rest.size())))
           << " from " << offset;
  }

  /// It can only pass if the file's start is not decoded.
  testing::AssertionResult jumps(Data file, const std::string& index = {}) {
    std::fill_n(file.begin() + 200, 50, std::byte{0xFF});
    SeekableReader reader = open(file, index);
    return reads_right(reader, 900'000, to_the_end);
  }

  const stock::TemporaryFolder folder;
  u64 bytes_read = 0;
};
INSTANTIATE_TEST_SUITE_P(On, Seeking, testing::Values("best", "host"),
                         [](const auto& run) { return run.param; });

TEST_P(Seeking, GivesTheSameBytesInAnyOrder) {
  const std::vector<Data> files{
      plain_gzip(),
      joined({in_parts(Format::gzip, 270'000), Data(9)}),
      bgzf(),
      seekable_zstd(),
      in_parts(Format::zstd, 90'000, {.content_size = false}),
      in_parts(Format::lz4, 400'000, {.window_log = 16, .block_checksums = true}),
      in_parts(Format::lz4, 400'000, {.flush_every = 50'000, .content_size = false}),
      in_parts(Format::lz4, 400'000, {.content_size = false, .linked_blocks = true}),
      encode(Format::zlib, original())};
  std::mt19937 random(1);
  for (const Data& file : files) {
    SCOPED_TRACE(&file - files.data());
    SeekableReader reader = open(file);
    for (int round = 0; round < 4; ++round) {
      EXPECT_TRUE(reads_right(reader, random() % original().size(), random() % 200'000));
    }
    EXPECT_EQ(reader.seek(to_the_end), original().size());
    EXPECT_EQ(reader.summary().input_bytes, file.size());
    EXPECT_TRUE(reads_right(reader, 300'000, to_the_end));
  }
}

TEST_P(Seeking, StartsAtEveryPointOfAnIndex) {
  const Data file = plain_gzip();
  const std::string index = write_index(file, "index");
  EXPECT_GT(std::filesystem::file_size(index), 10 * 32768);
  for (u64 offset = 70'000; offset < original().size(); offset += 70'000) {
    SeekableReader reader = open(file, index);
    bytes_read = 0;
    EXPECT_TRUE(reads_right(reader, offset, 10));
    EXPECT_LT(bytes_read, 300'000);
  }
}

TEST_P(Seeking, DoesNotDecodeWhatComesBefore) {
  const Data members = in_parts(Format::gzip, 20'000);
  EXPECT_TRUE(jumps(members, write_index(members, "members.gzidx")));
  EXPECT_TRUE(jumps(bgzf()));
  EXPECT_TRUE(jumps(bgzf(), write_index(bgzf(), "listed.gzi")));
  EXPECT_TRUE(jumps(bgzf(), write_index(bgzf(), "listed.gzidx")));
  EXPECT_TRUE(jumps(seekable_zstd()));
  EXPECT_TRUE(jumps(in_parts(Format::zstd, 300'000)));
  EXPECT_TRUE(jumps(encode(Format::lz4, original(), {.window_log = 16})));
  EXPECT_TRUE(jumps(in_parts(Format::lz4, 300'000, {.linked_blocks = true})));
  write_index(plain_gzip(), "file.gzidx");
  EXPECT_TRUE(jumps(plain_gzip()));
}

TEST_P(Seeking, RemembersThePointsThatItHasPassed) {
  for (Data file : {plain_gzip(), in_parts(Format::zstd, 90'000, {.content_size = false})}) {
    SeekableReader reader = open(file);
    EXPECT_TRUE(reads_right(reader, 0, to_the_end));
    std::fill_n(file.begin() + 4, 50, std::byte{0xFF});
    EXPECT_TRUE(reads_right(reader, 1'000'000, 1000));
  }
}

TEST_P(Seeking, KeepsFewerPointsWithLittleMemory) {
  Data file = plain_gzip();
  SeekableReader reader = open(file, {}, {.memory = 1 << 20});
  EXPECT_EQ(reader.seek(to_the_end), original().size());
  for (const u64 offset : {700'000, 100'000}) {
    EXPECT_TRUE(reads_right(reader, offset, 1000));
  }
  // It has room for four windows, so the first point after the start has been dropped.
  std::fill_n(file.begin() + 4, 50, std::byte{0xFF});
  EXPECT_TRUE(reads_right(reader, 1'090'000, 1000));
  EXPECT_THROW(reader.seek(100'000), DataError);
}

TEST_P(Seeking, RefusesAnIndexThatDoesNotFit) {
  const auto refuses = [&](const Data& file, const std::string& index, const char* words) {
    return fails_with(ErrorCode::invalid_data, words, [&] { open(file, index).seek(300'000); });
  };
  const Data file = plain_gzip();
  const std::string index = write_index(file, "index");
  EXPECT_TRUE(refuses(bgzf(), index, "does not fit the file: it is for"));
  Data same_size = encode(Format::gzip, text(original().size(), 3));
  same_size.resize(file.size());
  EXPECT_TRUE(refuses(same_size, index, "does not fit the file"));

  Data stored = stock::read_file(index);
  for (u64 at = 1000; at < stored.size(); at += 1000) {
    stored[at] = std::byte{1};
  }
  stock::write_file(index, stored);
  EXPECT_TRUE(refuses(file, index, "it has other output before"));
  stock::write_file(index, View(stored).first(stored.size() - 1));
  EXPECT_TRUE(refuses(file, index, "it is truncated"));

  const std::string gzi = write_index(bgzf(), "index.gzi");
  EXPECT_TRUE(refuses(file, gzi, "is for BGZF"));
  stored = stock::read_file(gzi);
  stored[48] ^= std::byte{1};
  stock::write_file(gzi, stored);
  EXPECT_TRUE(refuses(bgzf(), gzi, "differs from the headers"));

  Data zstd = seekable_zstd();
  zstd[zstd.size() - 25] ^= std::byte{1};
  EXPECT_TRUE(refuses(zstd, {}, "the seek table does not fit"));
  EXPECT_TRUE(fails_with(ErrorCode::invalid_argument, "only gzip", [&] { open(zstd, index); }));
}

TEST_P(Seeking, StillChecksTheEndOfTheFile) {
  const auto fails = [&](const Data& file, const char* words) {
    SeekableReader reader = open(file);
    reader.seek(1'000'000);
    return fails_with(ErrorCode::invalid_data, words, [&] { read(reader, 800'000, to_the_end); });
  };
  const Data file = plain_gzip();
  EXPECT_TRUE(fails(joined({file, bytes_of("stray")}), "5 more bytes follow"));
  EXPECT_TRUE(fails(joined({View(file).first(file.size() - 3)}), "truncated"));
  const Data lz4 = encode(Format::lz4, original(), {.window_log = 16});
  EXPECT_TRUE(fails(joined({View(lz4).first(lz4.size() - 6)}), "truncated"));

  Data members = bgzf();
  members.resize(members.size() - 28);
  SeekableReader reader = open(members);
  EXPECT_EQ(reader.seek(to_the_end), original().size());
  EXPECT_TRUE(reader.summary().lacks_end_marker);
  SeekableReader limited = open(members, {}, {.max_output = 500'000});
  EXPECT_TRUE(fails_with(ErrorCode::limit_exceeded, "limit of 500000",
                         [&] { read(limited, 499'000, 2000); }));
}

TEST_P(Seeking, DoesNotGetPastAChecksumThatHasFailed) {
  Data file = plain_gzip();
  file[file.size() - 6] ^= std::byte{1};
  SeekableReader reader = open(file);
  for (const u64 offset : {0, 900'000}) {
    EXPECT_TRUE(
        fails_with(ErrorCode::invalid_data, "checksum", [&] { read(reader, offset, to_the_end); }));
  }
}

}  // namespace
}  // namespace billow::test
