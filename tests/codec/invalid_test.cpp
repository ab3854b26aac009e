/// Billow and the stock decoders agree on what is invalid.

#include <zlib.h>

#include "billow/host.hpp"
#include "codec/format.hpp"
#include "support/batch.hpp"
#include "support/stricter_rules.hpp"

namespace billow::test {
namespace {

using Damaged = testing::TestWithParam<Format>;
INSTANTIATE_TEST_SUITE_P(Of, Damaged, testing::ValuesIn(all_formats), format_name);

constexpr u64 slot_bytes = 1 << 13;

/// Valid chunks of many shapes.
std::vector<Data> samples(Format format, bool has_checksums) {
  std::vector<Data> chunks;
  for (u32 number = 0; number < 60; ++number) {
    const Data original =
        number % 2 == 0 ? text(40 * number, number) : mixture(50 * number, number);
    chunks.push_back(encode(format, original,
                            {.level = 1 + (number % 9),
                             .strategy = number % 5 == 0 ? Z_FIXED : 0,
                             .window_log = format == Format::lz4 ? 16 : 0,
                             .flush_every = number % 3 == 0 ? 900U : 0U,
                             .checksum = has_checksums,
                             .content_size = has_checksums,
                             .linked_blocks = number % 4 == 0,
                             .chunks_per_block = 1 + (number % 2),
                             .blosc = {.codec = blosc_codecs.at(number % 5),
                                       .shuffle = static_cast<int>(number % 3),
                                       .element_bytes = 1 + (number % 4),
                                       .block_bytes = number % 7 < 3 ? 512U : 0U}}));
  }
  return chunks;
}

/// Damage falls more often than not in the first `front_bytes`, among the headers and tables.
Data mutate(const std::vector<Data>& valid, std::mt19937& random, u64 front_bytes = 90) {
  Data chunk = valid[random() % valid.size()];
  const u64 at =
      random() % (random() % 3 == 0 ? chunk.size() : std::min<u64>(chunk.size(), front_bytes));
  const View other = valid[random() % valid.size()];
  switch (random() % 8) {
    case 0:  // A cut, which leaves at least a byte.
      chunk.resize(at + 1);
      break;
    case 1:  // A splice.
      chunk = joined({View(chunk).first(at), other.subspan(random() % other.size())});
      break;
    case 2:  // A size that lies by a little.
      chunk[at] = static_cast<std::byte>(std::to_integer<u32>(chunk[at]) + (random() % 5) - 2);
      break;
    case 3:  // One that lies by a lot.
      std::ranges::fill(
          std::span(chunk).subspan(at, std::min<u64>(1 + (random() % 4), chunk.size() - at)),
          random() % 2 == 0 ? std::byte{0} : std::byte{0xFF});
      break;
    default:
      chunk[at] ^= std::byte{1} << (random() % 8);
  }
  return chunk;
}

TestBatch damaged_chunks(const std::vector<Data>& valid, u32 count, u32 seed) {
  std::mt19937 random(seed);
  TestBatch batch;
  for (u32 number = 0; number < count; ++number) {
    batch.add(mutate(valid, random), slot_bytes);
  }
  return batch;
}

/// Where the verdicts differ, Billow must be the stricter, by a rule that the docs give.
void compare(const TestBatch& batch, Format format) {
  for (std::size_t chunk = 0; chunk < batch.chunks.size(); ++chunk) {
    Data expected(batch.chunks[chunk].slot.size);
    const View input =
        View(batch.input).subspan(batch.chunks[chunk].input.offset, batch.chunks[chunk].input.size);
    const std::optional<u64> size = stock::decode(format, input, expected);
    if (batch.results[chunk].status == ChunkStatus::ok) {
      EXPECT_TRUE(size && same(batch.output_of(chunk), View(expected).first(*size)))
          << "chunk " << chunk;
    } else if (size) {
      EXPECT_TRUE(breaks_a_stricter_rule(format, input)) << "chunk " << chunk;
    }
  }
}

/// The host engine gives the kernels' bytes, and refuses what they do but for the stricter rules.
void compare_with_host(const TestBatch& batch, Format format) {
  for (std::size_t chunk = 0; chunk < batch.chunks.size(); ++chunk) {
    const View input =
        View(batch.input).subspan(batch.chunks[chunk].input.offset, batch.chunks[chunk].input.size);
    const ChunkStatus status = batch.results[chunk].status;
    try {
      const Data output = host::decompress(input, {.format = format, .max_output = slot_bytes});
      EXPECT_TRUE(status == ChunkStatus::ok ? bool(same(output, batch.output_of(chunk)))
                                            : breaks_a_stricter_rule(format, input))
          << "chunk " << chunk;
    } catch (const Error& error) {
      EXPECT_NE(status, ChunkStatus::ok) << "chunk " << chunk << ": " << error.what();
    }
  }
}

/// BILLOW_MUTATIONS and BILLOW_FIRST_MUTATION ask for a longer run.
TEST_P(Damaged, ChunksAreJudgedAsByTheStockDecoder) {
  constexpr u32 in_a_batch = 1000;
  const std::array valid{samples(GetParam(), false), samples(GetParam(), true)};
  const u64 count = setting("BILLOW_MUTATIONS", 2 * in_a_batch);
  const auto first = static_cast<u32>(setting("BILLOW_FIRST_MUTATION", 0) / in_a_batch);
  for (u32 seed = first; seed < first + (count / in_a_batch) && !HasFailure(); ++seed) {
    SCOPED_TRACE(seed);
    TestBatch batch = damaged_chunks(valid.at(seed % 2), in_a_batch, seed);
    batch.run(best_device(), {.format = GetParam()});
    compare(batch, GetParam());
    compare_with_host(batch, GetParam());
  }
}

/// A few long chunks are each split into spans and spread over many workgroups. There is one for
/// every 200 of BILLOW_MUTATIONS.
TEST_P(Damaged, ChunksAreJudgedAlikeWhenTheyAreSplit) {
  constexpr u32 in_a_batch = 10;
  constexpr u64 long_slot_bytes = 512 << 10;
  const Data original = joined({text(120'000), mixture(40'000)});
  const std::vector valid{
      encode(GetParam(), original, {.checksum = false}),
      encode(GetParam(), original, {.mem_level = 6, .flush_every = 50'000, .linked_blocks = true})};
  for (const Data& chunk : valid) {
    ASSERT_FALSE(breaks_a_stricter_rule(GetParam(), chunk));
  }
  for (u32 seed = 0; seed < setting("BILLOW_MUTATIONS", 2000) / 2000 && !HasFailure(); ++seed) {
    SCOPED_TRACE(seed);
    std::mt19937 random(seed);
    TestBatch batch;
    for (u32 number = 0; number < in_a_batch; ++number) {
      batch.add(mutate(valid, random, original.size()), long_slot_bytes);
    }
    batch.run(best_device(), {.format = GetParam()});
    compare(batch, GetParam());
  }
}

TEST_P(Damaged, ChunksBreakNoRuleOfTheReferenceDevice) {
  TestBatch batch = damaged_chunks(samples(GetParam(), false),
                                   static_cast<u32>(setting("BILLOW_REFERENCE_MUTATIONS", 40)), 0);
  batch.run(reference_device(), {.format = GetParam()});
  compare(batch, GetParam());
}

/// A GPU that can write by rows takes as many as the first test, and the reference device fewer.
TEST(Damaged, ChunksAreJudgedAlikeWhenTheyAreWrittenByRows) {
  const bool is_quick = row_device().info().kind == DeviceKind::gpu;
  const auto count = static_cast<u32>(is_quick ? setting("BILLOW_MUTATIONS", 2000) : 60);
  for (const Format format :
       {Format::lz4_block, Format::lz4_sized, Format::snappy, Format::deflate, Format::zstd}) {
    SCOPED_TRACE(format);
    TestBatch batch = damaged_chunks(samples(format, false), count, 1);
    batch.run_by_rows(row_device(), codec::row_of(format));
    compare(batch, format);
  }
}

/// Whatever a damaged chunk writes, it would write beside other neighbours and after other work.
TEST_P(Damaged, ChunksGiveNoByteOfAnotherOrOfEarlierWork) {
  const std::vector<Data> valid = samples(GetParam(), false);
  std::vector<std::vector<Data>> outputs;
  for (const u32 others : {1, 2}) {
    TestBatch batch;
    std::mt19937 random(1);
    for (u32 number = 0; number < 150; ++number) {
      const Data secret = mixture(1000 * others, number + (1000 * others));
      batch.add_valid(encode(GetParam(), secret), secret);
      batch.add(mutate(valid, random), slot_bytes);
    }
    batch.run(best_device(), {.format = GetParam()});
    outputs.emplace_back();
    for (std::size_t chunk = 1; chunk < batch.chunks.size(); chunk += 2) {
      outputs.back().push_back(
          joined({batch.output_of(chunk), bytes({static_cast<int>(batch.results[chunk].status)})}));
    }
  }
  EXPECT_TRUE(outputs[0] == outputs[1]);
}

TEST(Damaged, AChunkCutAnywhereIsTruncated) {
  for (const Format format : {Format::gzip, Format::zlib, Format::deflate, Format::zstd,
                              Format::lz4, Format::snappy, Format::lz4_sized, Format::blosc}) {
    const Data whole = encode(format, text(900), {.flush_every = 400});
    TestBatch batch;
    for (u64 size = 1; size < whole.size(); ++size) {
      batch.add(View(whole).first(size), 900);
    }
    batch.run(best_device(), {.format = format});
    // A block that is cut between two tokens is found out only once it has been decoded.
    const bool may_have_output = format == Format::snappy || format == Format::lz4_sized;
    for (const ChunkResult& result : batch.results) {
      ASSERT_EQ(result, (ChunkResult{ChunkStatus::truncated, may_have_output ? result.size : 0}))
          << format;
    }
  }
}

TEST(Damaged, AnLz4BlockEndsWithFiveLiterals) {
  TestBatch batch;
  batch.add(bytes({0x10, 7, 1, 0, 0x40, 1, 2, 3, 4}), 100);
  batch.run(best_device(), {.format = Format::lz4_block});
  EXPECT_EQ(batch.results[0].status, ChunkStatus::truncated);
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
