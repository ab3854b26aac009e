/// Billow and the stock decoders agree on what is invalid.

#include <zlib.h>

#include <cstring>

#include "support/batch.hpp"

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
                             .linked_blocks = number % 4 == 0}));
  }
  return chunks;
}

/// Damage falls more often than not among the headers and tables.
Data mutate(const std::vector<Data>& valid, std::mt19937& random) {
  Data chunk = valid[random() % valid.size()];
  const u64 at = random() % (random() % 3 == 0 ? chunk.size() : std::min<u64>(chunk.size(), 90));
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

/// Takes a little-endian number from the front of `bytes`.
u32 take(View& bytes, u64 size) {
  u32 number = 0;
  std::memcpy(&number, bytes.data(), size);
  bytes = bytes.subspan(size);
  return number;
}

/// Whether a block or a frame that liblz4 has accepted has an offset of zero, or a match among a
/// block's last five bytes.
bool breaks_an_lz4_rule(Format format, View bytes) {
  if (format == Format::lz4) {
    const u32 flags = std::to_integer<u32>(bytes[4]);
    bytes = bytes.subspan(7 + (flags & 8) + (4 * (flags & 1)));
    while (const u32 header = take(bytes, 4)) {
      if (header >> 31 == 0 && breaks_an_lz4_rule(Format::lz4_block, bytes.first(header))) {
        return true;
      }
      bytes = bytes.subspan((header & 0x7FFFFFFF) + ((flags & 16) / 4));
    }
    return false;
  }
  const auto length = [&](u32 nibble) {
    for (u32 more = nibble == 15 ? 255 : 0; more == 255; nibble += more) {
      more = take(bytes, 1);
    }
    return nibble;
  };
  for (bool has_match = false;; has_match = true) {
    const u32 token = take(bytes, 1);
    const u32 literals = length(token >> 4);
    bytes = bytes.subspan(literals);
    if (bytes.empty() || take(bytes, 2) == 0) {
      return !bytes.empty() || (has_match && literals < 5);
    }
    length(token & 15);
  }
}

/// Returns how many chunks the stock decoder accepts and Billow does not, but for those of LZ4 that
/// break a rule.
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
      const View bytes = View(batch.input).subspan(input.offset, input.size);
      const bool is_lz4 = format == Format::lz4 || format == Format::lz4_block;
      stricter += is_lz4 && breaks_an_lz4_rule(format, bytes) ? 0 : 1;
    }
  }
  return stricter;
}

/// BILLOW_MUTATIONS and BILLOW_FIRST_MUTATION ask for a longer run.
TEST_P(Damaged, ChunksAreJudgedAsByTheStockDecoder) {
  constexpr u32 in_a_batch = 1000;
  const std::array valid{samples(GetParam(), false), samples(GetParam(), true)};
  std::array<u64, 2> stricter{};
  const u64 count = setting("BILLOW_MUTATIONS", 2 * in_a_batch);
  const auto first = static_cast<u32>(setting("BILLOW_FIRST_MUTATION", 0) / in_a_batch);
  for (u32 seed = first; seed < first + (count / in_a_batch) && !HasFailure(); ++seed) {
    SCOPED_TRACE(seed);
    TestBatch batch = damaged_chunks(valid.at(seed % 2), in_a_batch, seed);
    batch.run(best_device(), {.format = GetParam()});
    stricter.at(seed % 2) += compare(batch, GetParam());
  }
  // libzstd skips the check that docs/reliability.md names, and leaves that damage to a checksum.
  EXPECT_TRUE(stricter[0] == 0 || GetParam() == Format::zstd) << stricter[0];
  EXPECT_EQ(stricter[1], 0);
}

TEST_P(Damaged, ChunksBreakNoRuleOfTheReferenceDevice) {
  TestBatch batch = damaged_chunks(samples(GetParam(), false),
                                   static_cast<u32>(setting("BILLOW_REFERENCE_MUTATIONS", 40)), 0);
  batch.run(reference_device(), {.format = GetParam()});
  compare(batch, GetParam());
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
