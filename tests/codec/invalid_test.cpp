/// Billow and the stock decoders agree on what is invalid.

#include <zlib.h>

#include "support/batch.hpp"

namespace billow::test {
namespace {

using Damaged = testing::TestWithParam<Format>;
INSTANTIATE_TEST_SUITE_P(Of, Damaged, testing::ValuesIn(all_formats), format_name);

constexpr u64 slot_bytes = 1 << 16;

/// Valid chunks with one bit flipped, more often than not among the headers and tables.
TestBatch damaged_chunks(Format format, u32 count, bool has_checksums) {
  std::mt19937 random(count);
  TestBatch batch;
  for (u32 number = 0; number < count; ++number) {
    const Data original = number % 2 == 0 ? text(2000, number) : mixture(3000, number);
    Data chunk = encode(format, original,
                        {.strategy = number % 5 == 0 ? Z_FIXED : 0,
                         .window_log = format == Format::lz4 ? 16 : 0,
                         .flush_every = number % 3 == 0 ? 900U : 0U,
                         .checksum = has_checksums,
                         .content_size = has_checksums});
    chunk[random() % (number % 4 == 0 ? chunk.size() : std::min<u64>(chunk.size(), 90))] ^=
        std::byte{1} << (random() % 8);
    batch.add(chunk, slot_bytes);
  }
  return batch;
}

/// Returns how many chunks the stock decoder accepts and Billow does not.
u32 compare(const TestBatch& batch, Format format) {
  u32 stricter = 0;
  Data expected(slot_bytes);
  for (std::size_t chunk = 0; chunk < batch.chunks.size(); ++chunk) {
    const Extent input = batch.chunks[chunk].input;
    const std::optional<u64> size =
        stock::decode(format, View(batch.input).subspan(input.offset, input.size), expected);
    if (batch.results[chunk].status == ChunkStatus::ok) {
      EXPECT_TRUE(size && same(batch.output_of(chunk), View(expected).first(*size)))
          << "chunk " << chunk;
    } else if (size) {
      ++stricter;
    }
  }
  return stricter;
}

TEST_P(Damaged, ChunksAreJudgedAsByTheStockDecoder) {
  TestBatch batch = damaged_chunks(GetParam(), 600, true);
  batch.run(best_device(), {.format = GetParam()});
  const u32 stricter = compare(batch, GetParam());
  // With no checksum to catch it, liblz4 lets an offset of zero pass, which its format forbids.
  if (GetParam() != Format::lz4_block) {
    EXPECT_EQ(stricter, 0);
  }
}

/// libzstd and liblz4 skip some checks for speed, so here Billow may be the stricter.
TEST(Damaged, FramesWithNoChecksumAreNeverAcceptedByBillowAlone) {
  for (const Format format : {Format::zstd, Format::lz4}) {
    TestBatch batch = damaged_chunks(format, 601, false);
    batch.run(best_device(), {.format = format});
    compare(batch, format);
    EXPECT_GT(std::ranges::count(batch.results, ChunkStatus::ok, &ChunkResult::status), 50);
  }
}

TEST_P(Damaged, ChunksMakeNoAccessOutOfRange) {
  TestBatch batch = damaged_chunks(GetParam(), 12, false);
  batch.run(reference_device(), {.format = GetParam()});
  compare(batch, GetParam());
}

TEST(Damaged, AChunkCutAnywhereIsTruncated) {
  for (const Format format :
       {Format::gzip, Format::zlib, Format::deflate, Format::zstd, Format::lz4}) {
    const Data whole = encode(format, text(900), {.flush_every = 400});
    TestBatch batch;
    for (u64 size = 1; size < whole.size(); ++size) {
      batch.add(View(whole).first(size), 900);
    }
    batch.run(best_device(), {.format = format});
    EXPECT_THAT(batch.results, testing::Each(ChunkResult{ChunkStatus::truncated, 0})) << format;
  }
}

TEST(Damaged, AnLz4OffsetOfZeroIsCorrupt) {
  TestBatch batch;
  batch.add_valid(bytes({0x10, 7, 1, 0, 0x50, 1, 2, 3, 4, 5}),
                  bytes({7, 7, 7, 7, 7, 1, 2, 3, 4, 5}));
  batch.add(bytes({0x10, 7, 0, 0, 0x50, 1, 2, 3, 4, 5}), 100);
  batch.run(best_device(), {.format = Format::lz4_block});
  EXPECT_EQ(batch.results[1].status, ChunkStatus::corrupt);
}

}  // namespace
}  // namespace billow::test
