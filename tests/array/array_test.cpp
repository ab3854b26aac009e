/// The Python tests compare these readers with zarr, h5py and NumPy. Here are the parts that those
/// cannot reach: the reference device, the C++ calls' own checks, and the use of memory.

#include "billow/array.hpp"
#include "array/stored_arrays.hpp"
#include "billow/array_writer.hpp"
#include "support/batch.hpp"

namespace billow::test {
namespace {

using namespace std::string_view_literals;
using testing::ElementsAre;

constexpr SourceRange all_of_first{.size = StoredChunk::whole_source};

Data data_of(std::string_view text) {
  return joined({bytes_of(text)});
}

/// Reads nine bytes that are one chunk.
Data read_nine(const Device& device, const Codec& codec, std::string_view stored) {
  const ArrayTarget target{{{0, 9}}, device.allocate<std::byte>(9)};
  read_chunks(device, {{9}}, {{9}, {codec}}, std::array{Source(std::as_bytes(std::span(stored)))},
              std::array{StoredChunk{0, all_of_first}}, target);
  return device.read(target.output);
}

/// The CRCs are the check values of their catalogue.
void read_framed_bytes(const Device& device) {
  const Data digits = data_of("123456789");
  EXPECT_EQ(read_nine(device, {CodecKind::crc32c}, "123456789\x83\x92\x06\xE3"), digits);
  EXPECT_EQ(read_nine(device, {CodecKind::fletcher32}, "123456789\xD5\x09\xDF\x09"), digits);
  // One block of LZ4 that is all literals, and one that is stored.
  EXPECT_EQ(read_nine(device, {CodecKind::hdf5_lz4},
                      "\0\0\0\0\0\0\0\x09\0\0\0\x06\0\0\0\x07`123456\0\0\0\003789"sv),
            digits);
  const ArrayTarget target{{{0, 7}}, device.allocate<std::byte>(7)};
  read_array(device, {{7}}, {View(digits), {0, 9}, {}, 0xCBF43926, 2}, target);
  EXPECT_EQ(device.read(target.output), data_of("3456789"));
}

/// Three rows of three big-endian numbers, in chunks of two by two in Fortran order.
void read_a_selection(const Device& device) {
  const std::array<u8, 16> stored{0, 1, 0, 4, 0, 2, 0, 5, 0, 3, 0, 6, 9, 9, 9, 9};
  const Buffer<u16> output = device.allocate<u16>(6);
  read_chunks(
      device, {{3, 3}, 2, 2, {1, 0}}, {.shape = {2, 2}, .fill = data_of("\x07\x01")},
      std::array{Source(std::as_bytes(std::span(stored)))},
      std::array{StoredChunk{0, {0, 8, 8}}, StoredChunk{1, {0, 0, 8}},
                 StoredChunk{2, {StoredChunk::absent}}, StoredChunk{3, {StoredChunk::absent}}},
      {{{1, 2}, {2, 3, -1}}, output.as<std::byte>()});
  EXPECT_THAT(device.read(output), ElementsAre(6, 5, 4, 0x107, 0x107, 0x107));
}

/// Five big-endian numbers in chunks of three, shuffled and summed. The values come backwards.
void write_a_selection(const Device& device) {
  const std::array<u16, 3> values{0x107, 0x107, 0x102};
  const std::array<u8, 6> stored{0, 0, 0, 1, 2, 3};
  std::vector<Data> written;
  const auto write = [&](const std::vector<Codec>& codecs, const StoredChunk& first) {
    encode_chunks(device, {{5}, 2, 2}, {{3}, codecs, data_of("\x07\x01")},
                  std::array{Source(std::as_bytes(std::span(stored)))},
                  std::array{first, StoredChunk{1, {StoredChunk::absent}}},
                  {{{2, 3}}, device.upload(values).as<std::byte>(), 4, {-2}}, {},
                  [&](std::span<const Extent> chunks, const Staging& bytes) {
                    for (const auto& [offset, size] : chunks) {
                      written.push_back(joined({bytes.bytes().subspan(offset, size)}));
                    }
                  });
  };
  write({{CodecKind::byte_shuffle, {}, 2}}, {0, all_of_first});
  write({{CodecKind::fletcher32}}, {0, {StoredChunk::absent}});
  EXPECT_THAT(written, ElementsAre(bytes({0, 0, 1, 1, 2, 2}), Data(),
                                   bytes({1, 7, 1, 7, 1, 2, 0x10, 3, 0x25, 6}), Data()));
}

}  // namespace

void read_small_arrays(const Device& device) {
  write_a_selection(device);
  read_framed_bytes(device);
  read_a_selection(device);
}

namespace {

TEST(Arrays, AreReadOnTheBestDevice) {
  read_small_arrays(best_device());
}

TEST(Arrays, TouchOnlyTheChunksOfTheirSelection) {
  const std::array<u64, 2> chunk_shape{10, 4};
  EXPECT_THAT(touched_chunks(chunk_shape, std::array{Slice{5, 3, 25}, Slice{9, 5, -2}}),
              ElementsAre(ElementsAre(0, 3, 5), ElementsAre(2, 1, 0)));
}

TEST(Arrays, RefuseWhatDoesNotFit) {
  const Device& device = best_device();
  const Data bytes(40);
  const auto refuses = [&](const char* words, const ArrayLayout& layout, const Slice& slice) {
    return fails_with(ErrorCode::invalid_argument, words, [&] {
      read_array(device, layout, {View(bytes), {0, 40}}, {{slice}, device.allocate<std::byte>(8)});
    });
  };
  EXPECT_TRUE(refuses("leaves the array", {{10}}, {8, 2, 2}));
  EXPECT_TRUE(refuses("leaves the array", {{10}}, {1, 3, -1}));
  EXPECT_TRUE(refuses("does not fit", {{10}}, {0, 9}));
  EXPECT_TRUE(refuses("rank", {{2, 5}}, {0, 1}));
  EXPECT_TRUE(refuses("element_bytes", {{10}, 3}, {0, 1}));
  EXPECT_TRUE(refuses("axis_order", {{10}, 1, 0, {1}}, {0, 1}));
  EXPECT_TRUE(fails_with(ErrorCode::invalid_data, "chunk 0 has a checksum",
                         [&] { read_nine(device, {CodecKind::crc32c}, "123456789abcd"); }));
}

TEST(Arrays, StayUnderTheBudgetAtTenTimesItsSize) {
  constexpr u64 memory = 1 << 20;
  constexpr u64 chunk_bytes = 16 << 10;
  const Device& device = best_device();
  const Data original(chunk_bytes, std::byte{7});
  const Data compressed = encode(Format::zstd, original);
  std::vector<StoredChunk> chunks;
  while (chunks.size() * chunk_bytes < 10 * memory) {
    chunks.push_back({chunks.size(), all_of_first});
  }
  const ArrayTarget target{
      {{0, 10 * memory / 16}}, device.allocate<std::byte>(10 * memory), true, memory};
  device.trim();
  const u64 before = device.statistics().device_bytes;
  read_chunks(device, {{10 * memory / 16}, 16},
              {{chunk_bytes / 16}, {{CodecKind::byte_shuffle}, {.format = Format::zstd}}},
              std::array{Source(compressed)}, chunks, target);
  EXPECT_LE(device.statistics().peak_device_bytes - before, memory);
  EXPECT_TRUE(same(device.read(target.output), Data(10 * memory, std::byte{7})));
}

TEST(Files, RangesAreUploadedOneAfterAnother) {
  const Device& device = best_device();
  const Data bytes = noise(3 << 20);
  const std::array sources{Source(bytes)};
  const std::array<SourceRange, 4> ranges{{{0, 5, 3}, {0, 8, 2 << 20}, {0, 9, 0}, {0, 1, 2}}};
  const Data expected = joined({Data(bytes.begin() + 5, bytes.begin() + 8 + (2 << 20)),
                                Data(bytes.begin() + 1, bytes.begin() + 3)});
  EXPECT_TRUE(same(device.read(upload_ranges(device, sources, ranges)), expected));
  Data pieces;
  upload_in_pieces(device, sources, ranges, 300'000, [&](std::size_t, const auto& piece) {
    pieces = joined({pieces, device.read(piece)});
  });
  EXPECT_TRUE(same(pieces, expected));
  EXPECT_TRUE(fails_with(ErrorCode::invalid_data, "ends before", [&] {
    upload_ranges(device, sources, std::array{SourceRange{0, 1, bytes.size()}});
  }));
}

}  // namespace
}  // namespace billow::test
