/// The decoders under the reference device's checks for races, undefined reads and wild accesses.

#include <zlib.h>

#include <set>

#include "array/stored_arrays.hpp"
#include "billow/compress.hpp"
#include "codec/formats/blosc/blosclz.hpp"
#include "codec/formats/zstd/entropy.hpp"
#include "parquet/stored_tables.hpp"
#include "support/batch.hpp"

namespace billow::test {
namespace {

void decode_batches(const Device& device) {
  std::mt19937 random(1);
  for (const Format format : all_formats) {
    SCOPED_TRACE(format);
    TestBatch batch;
    for (const Data& original : {Data{}, text(3), text(6001), mixture(9002, 3), noise(99)}) {
      Data compressed = encode(format, original);
      batch.add_valid(compressed, original);
      batch.add(compressed, original.size() / 2);
      batch.add(View(compressed).first(compressed.size() / 2), original.size());
      for (int flip = 0; flip < 3 && original.size() > 1000; ++flip) {
        compressed[random() % (compressed.size() >> flip)] ^= std::byte{1} << (random() % 8);
        batch.add(compressed, original.size());
      }
    }
    batch.run(device, {.format = format});
  }
}

/// A dictionary, an arena, and chunks large enough to be spread over workgroups.
void decode_special_cases(const Device& device) {
  const Data dictionary = trained_dictionary();
  TestBatch batch;
  for (u32 seed = 0; seed < 24; ++seed) {
    const Data original = text(2000, seed);
    batch.add_valid(encode(Format::zstd, original, {.dictionary = dictionary}), original);
  }
  batch.run(device, {.format = Format::zstd, .dictionary = dictionary, .memory = 300 << 10});

  const Buffer<std::byte> chunk =
      device.upload(encode(Format::blosc, text(900), {.blosc = {"blosclz", 0}}));
  const Buffer<std::byte> output = device.allocate<std::byte>(900);
  Commands commands = device.commands();
  BatchDecoder(device, {.format = Format::blosc})
      .record_table(
          commands, chunk,
          device.upload(std::array{DeviceChunk{0, static_cast<u32>(chunk.size()), 0, 900}}), output,
          device.allocate<ChunkResult>(1));
  commands.submit();
  EXPECT_TRUE(same(device.read(output), text(900)));

  for (const codec::FormatRow* row : {&codec::row_of(Format::lz4_block),
                                      &codec::row_of(Format::snappy), &codec::blosc::blosclz_row}) {
    TestBatch by_rows;
    by_rows.add(noise(99), 1000);
    by_rows.run_by_rows(device, *row);
  }

  for (const Format format : {Format::deflate, Format::zstd}) {
    TestBatch small;
    for (const Data& original : {noise(99), text(3000)}) {
      small.add_valid(encode(format, original, {.checksum = false}), original);
    }
    small.run_by_rows(device, codec::row_of(format));
  }

  const Data long_text = text(130'000);
  for (const Format format :
       {Format::snappy, Format::hadoop_snappy, Format::hadoop_lz4, Format::blosc}) {
    TestBatch split;
    split.add_valid(
        encode(format, long_text, {.level = 9, .flush_every = 70'000, .blosc = {"blosclz", 0, 32}}),
        long_text);
    split.run(device, {.format = format});
  }

  const Data frame = encode(Format::zstd, joined({text(3000), noise(1 << 20)}));
  EXPECT_THAT(BatchDecoder(device, {.format = Format::zstd})
                  .sizes(frame, std::array{Extent{0, frame.size()}}),
              testing::ElementsAre(ChunkResult{ChunkStatus::ok, 3000 + (1 << 20)}));

  TestBatch long_slot;
  long_slot.add(encode(Format::lz4, text(9000)), 100'000);
  long_slot.run(device, {.format = Format::lz4});
  EXPECT_TRUE(same(long_slot.output_of(0), text(9000)));

  const Data original = joined({text(150'000), mixture(150'000)});
  for (const auto& [format, settings] : {std::pair{Format::gzip, stock::Settings{.mem_level = 7}},
                                         {Format::zlib, {.strategy = Z_FIXED}},
                                         {Format::lz4, {}},
                                         {Format::zstd, {}}}) {
    EXPECT_TRUE(
        same(decompress(device, encode(format, original, settings), {.memory = 1 << 20}), original))
        << format;
  }
}

/// The paths that a plan takes only for much data, or on a device with little workgroup memory.
void decode_by_forced_paths(const Device& device) {
  TestBatch islands;
  islands.add_valid(encode(Format::snappy, text(66'001)), text(66'001));
  islands.run_with_crowd(device, codec::row_of(Format::snappy), 8);

  codec::FormatRow row = codec::row_of(Format::zstd);
  codec::Parser parser = *row.parser;
  parser.borrowed_cells = [](const Limits&, const codec::ScratchSizes& wave) {
    return codec::zstd::cached_table_words({}, {.jobs = 1 << 20, .spans = wave.spans});
  };
  row.parser = &parser;
  TestBatch from_cache;
  for (const Data& original : {text(20'000), mixture(9000)}) {
    from_cache.add_valid(encode(Format::zstd, original, {.flush_every = 7000}), original);
  }
  from_cache.run_with_crowd(device, row, 8);
}

/// Each encoder, with a frame of two blocks for the checksums that span them.
void compress_small_inputs(const Device& device) {
  for (const Format format : all_formats) {
    if (can_compress(format)) {
      const bool is_long = format == Format::gzip || format == Format::zstd;
      const Data original = joined({mixture(3001), text(5000), Data(is_long ? 60'000 : 0)});
      const CompressOptions options{.format = format, .blosc = {.element_bytes = 3}};
      EXPECT_TRUE(
          same(compress(device, original, options), compress(best_device(), original, options)))
          << format;
    }
  }
}

void search_some_text(const Device& device) {
  const auto ignore = [](const auto&...) {};
  Search search(Patterns(device, std::array{std::string()}), {ignore, ignore});
  search.write(device.upload(bytes_of("one\ntwo\nthree")));
  EXPECT_EQ(search.finish().matching_lines, 3);
}

TEST(BuiltInKernels, AllRunCleanOnTheReference) {
  const Device device =
      Device::open({.select = "reference", .reference = {.subgroup_size = 32, .seed = 1}});
  std::set<std::string> ran;
  for (const KernelTime& run : device.profile([&] {
         decode_batches(device);
         decode_special_cases(device);
         decode_by_forced_paths(device);
         compress_small_inputs(device);
         search_some_text(device);
         read_small_arrays(device);
         read_small_tables(device);
       })) {
    ran.insert(run.kernel);
  }
  const Device without_warps = Device::open({.select = "reference", .reference = {.seed = 1}});
  for (const KernelTime& run :
       without_warps.profile([&] { compress(without_warps, text(5000)); })) {
    ran.insert(run.kernel);
  }
  for (const Kernel& kernel : built_in_kernels()) {
    EXPECT_TRUE(ran.contains(kernel.name())) << kernel.name();
  }
}

/// Decodes and searches before any global of the library's has been constructed.
struct EarlyUse {
  EarlyUse() {
    const Device device = Device::open({.select = "reference"});
    Search search(Patterns(device, std::array{std::string("two")}));
    search.write(decompress_to_device(device, encode(Format::gzip, bytes_of("one\ntwo\n"))));
    matching_lines = search.finish().matching_lines;
  }

  u64 matching_lines = 0;
};

[[gnu::init_priority(101)]] const EarlyUse early_use;

TEST(BuiltInKernels, WorkDuringStaticInitialisation) {
  EXPECT_EQ(early_use.matching_lines, 1);
}

TEST(BuiltInKernels, DoNotDependOnTheSubgroupSize) {
  for (const u32 size : {4, 128}) {
    decode_batches(Device::open({.select = "reference", .reference = {size, size}}));
  }
}

TEST(BuiltInKernels, ReadNoWordPastWhatTheyWrote) {
  for (const u64 size : {4, 8, 12}) {
    const Data original = text(size);
    const Data compressed = encode(Format::zlib, original);
    const Device& device = reference_device();
    EXPECT_TRUE(same(decompress(device, compressed), original));

    const Buffer<std::byte> output = device.allocate<std::byte>(64, Contents::undefined);
    const Buffer<ChunkResult> results = device.allocate<ChunkResult>(1);
    Commands commands = device.commands();
    BatchDecoder(device, {.format = Format::zlib})
        .record(commands, device.upload(compressed),
                std::array{Chunk{{0, compressed.size()}, {1, size}}}, output, results);
    commands.submit().wait();
    EXPECT_EQ(device.read(results)[0].status, ChunkStatus::ok);
    EXPECT_TRUE(same(device.read(output.slice(1, size)), original));
  }
}

}  // namespace
}  // namespace billow::test
