/// What the stock encoders write, at many settings and sizes, comes back as it was.

#include <rapidcheck.h>
#include <zlib.h>

#include "codec/formats/blosc/blosclz.hpp"
#include "support/batch.hpp"

namespace billow::test {
namespace {

using RoundTrip = testing::TestWithParam<Format>;
INSTANTIATE_TEST_SUITE_P(Of, RoundTrip, testing::ValuesIn(all_formats), format_name);

std::vector<stock::Settings> settings_of(Format format) {
  std::vector<stock::Settings> all;
  if (format == Format::zstd) {
    for (const int level : {-5, 1, 3, 7, 13, 19}) {
      all.push_back({.level = level, .checksum = level % 2 != 0, .content_size = level < 7});
      all.push_back({.level = level, .window_log = 10 + (std::abs(level) % 8)});
      all.push_back({.level = level, .flush_every = 700});
    }
  } else if (format == Format::lz4) {
    for (const int level : {1, 9}) {
      for (const bool linked : {false, true}) {
        all.push_back({.level = level,
                       .window_log = 16,
                       .linked_blocks = linked,
                       .block_checksums = level == 1});
        all.push_back({.level = level,
                       .flush_every = 999,
                       .checksum = linked,
                       .content_size = !linked,
                       .linked_blocks = linked});
      }
    }
  } else if (format == Format::lz4_block || format == Format::lz4_sized) {
    all = {{.level = 1}, {.level = 4}, {.level = 12}};
  } else if (format == Format::blosc) {
    for (const char* codec : blosc_codecs) {
      all.push_back({.blosc = {.codec = codec}});
    }
  } else if (format >= Format::snappy) {
    all = {{}, {.flush_every = 999}, {.flush_every = 20'000, .chunks_per_block = 3}};
  } else {
    for (const int level : {0, 1, 6, 9}) {
      all.push_back({.level = level, .window_log = 9 + (level % 7), .mem_level = 1 + (level % 9)});
      all.push_back({.level = level == 9 ? 12 : level, .libdeflate = true});
    }
    for (const int strategy : {Z_FILTERED, Z_HUFFMAN_ONLY, Z_RLE, Z_FIXED}) {
      all.push_back({.strategy = strategy});
    }
    for (const int flush : {Z_PARTIAL_FLUSH, Z_SYNC_FLUSH, Z_FULL_FLUSH, Z_BLOCK}) {
      all.push_back({.flush_every = 333, .flush = flush});
    }
  }
  return all;
}

TEST_P(RoundTrip, AtEachSetting) {
  TestBatch batch;
  u32 seed = 0;
  for (const stock::Settings& settings : settings_of(GetParam())) {
    for (const Data& original : {mixture(150'000, ++seed), text(40'000, seed)}) {
      batch.add_valid(encode(GetParam(), original, settings), original);
    }
  }
  batch.run(best_device(), {.format = GetParam()});
}

TEST_P(RoundTrip, OnEitherSideOfEachBoundary) {
  TestBatch batch;
  const std::array sources{text(140'000), noise(140'000), Data(140'000)};
  for (const u64 boundary : {1, 4, 16, 32, 256, 4096, 8192, 32768, 65535, 131072}) {
    for (const u64 size : {boundary - 1, boundary, boundary + 1}) {
      for (const View source : sources) {
        batch.add_valid(encode(GetParam(), source.first(size),
                               {.window_log = GetParam() == Format::lz4 ? 16 : 0}),
                        source.first(size));
      }
    }
  }
  batch.run(best_device(), {.format = GetParam()});
}

TEST_P(RoundTrip, OfLargeChunksAmongSmallOnes) {
  TestBatch batch;
  for (const Data& original :
       {text(999), mixture(1'500'001), text(3), text(900'002), noise(200'003), mixture(5000)}) {
    batch.add_valid(
        encode(GetParam(), original,
               {.window_log = GetParam() == Format::lz4 ? 16 : 0, .linked_blocks = true}),
        original);
  }
  batch.run(best_device(), {.format = GetParam()});
}

TEST_P(RoundTrip, OnTheReferenceDevice) {
  TestBatch batch;
  for (const Data& original : {text(9000), mixture(9000, 5), Data(5000), Data{}}) {
    batch.add_valid(encode(GetParam(), original), original);
  }
  batch.run(reference_device(), {.format = GetParam()});
}

TEST_P(RoundTrip, OfAnyShortBytes) {
  const BatchDecoder decoder(best_device(), {.format = GetParam()});
  const auto alphabet = rc::gen::map(rc::gen::inRange(0, 4),
                                     [](int value) { return static_cast<std::byte>(85 * value); });
  setenv("RC_PARAMS", "seed=1 max_success=40", 0);
  EXPECT_TRUE(rc::check([&] {
    const auto original = *rc::gen::scale(8, rc::gen::container<Data>(alphabet));
    const Data compressed = encode(GetParam(), original);
    Data output(original.size());
    const auto results = decoder.run(
        compressed, std::array{Chunk{{0, compressed.size()}, {0, output.size()}}}, output);
    return results[0].status == ChunkStatus::ok && output == original;
  }));
}

/// The one stream of a Blosc chunk that has one block, of elements of one byte.
Data blosclz_block(View original) {
  const Data chunk =
      encode(Format::blosc, original, {.level = 9, .blosc = {"blosclz", 0, 1, 1 << 20}});
  return joined({View(chunk).subspan(24)});
}

TEST(Rows, WriteEveryKindOfRun) {
  std::vector<Data> originals{text(3000), mixture(8000, 3),
                              joined({noise(1500), Data(2100), noise(1500), text(40)})};
  for (const u64 period : {2, 3, 31, 33, 100}) {
    const Data unit = noise(period);
    Data& repeated = originals.emplace_back();
    while (repeated.size() < 1500) {
      append(repeated, unit);
    }
  }
  for (const auto& [row, kernel] : {std::pair{&codec::row_of(Format::lz4_block), "lz4_direct"},
                                    {&codec::row_of(Format::lz4_sized), "lz4_direct"},
                                    {&codec::row_of(Format::snappy), "snappy_direct"},
                                    {&codec::blosc::blosclz_row, "blosclz_direct"},
                                    {&codec::row_of(Format::gzip), "resolve_rows"},
                                    {&codec::row_of(Format::zstd), "resolve_rows"}}) {
    SCOPED_TRACE(row->info.name);
    TestBatch batch;
    for (Data original : originals) {
      const Format format = row->info.format;
      // blosclz stores a block unless its end compresses well.
      original.resize(original.size() * (format == Format::blosc ? 2 : 1));
      batch.add_valid(format == Format::blosc ? blosclz_block(original) : encode(format, original),
                      original);
    }
    const std::vector<KernelTime> runs =
        row_device().profile([&] { batch.run_by_rows(row_device(), *row); });
    EXPECT_EQ(std::ranges::count(runs, kernel, &KernelTime::kernel), 1);
    // The direct path has left nothing to the general one.
    EXPECT_EQ(runs.size() == 1, std::string_view(kernel).ends_with("_direct"));
  }
}

TEST(Rows, CopyStoredChunksWithNoScratch) {
  for (const Format format : {Format::deflate, Format::zstd}) {
    SCOPED_TRACE(format);
    const auto run = [&](TestBatch& batch) {
      return row_device().profile([&] { batch.run_by_rows(row_device(), codec::row_of(format)); });
    };
    TestBatch batch;
    for (const u64 size : {1, 70, 5000, 140'000}) {
      batch.add_valid(encode(format, noise(size), {.level = 1, .checksum = false}), noise(size));
    }
    const Data stored = encode(format, noise(900), {.checksum = false});
    TestBatch alike;
    for (u32 copy = 0; copy < 2; ++copy) {
      alike.add_valid(stored, noise(900));
    }
    EXPECT_THAT(run(alike), testing::ElementsAre(
                                testing::Field(&KernelTime::kernel, testing::EndsWith("_stored"))));

    // What it cannot finish is left to the general path, which says what is wrong.
    batch.add(View(stored).first(stored.size() - 1), 890);
    batch.add(stored, 899);
    batch.add(joined({stored, bytes({7})}), 900);
    run(batch);
    const std::vector<ChunkResult> by_rows = batch.results;
    batch.run(best_device(), {.format = format});
    EXPECT_EQ(by_rows, batch.results);
  }
}

void expect_dictionary_use(Format format, View dictionary) {
  TestBatch batch;
  for (const Data& original :
       {text(300, 7), text(70'000, 8), joined({dictionary.last(200), dictionary.last(200)})}) {
    const Data compressed = encode(format, original, {.dictionary = dictionary});
    batch.add_valid(compressed, original);
    if (format == Format::zstd) {
      batch.add_valid(joined({compressed, compressed}), joined({original, original}));
    }
  }
  batch.run(best_device(), {.format = format, .dictionary = dictionary});

  batch.expected.clear();
  batch.run(best_device(), {.format = format});
  EXPECT_THAT(batch.results[0].status,
              testing::AnyOf(ChunkStatus::needs_dictionary, ChunkStatus::corrupt));
}

TEST(Dictionary, OfPlainBytes) {
  for (const Format format : {Format::zlib, Format::deflate, Format::zstd, Format::lz4_block}) {
    SCOPED_TRACE(format);
    expect_dictionary_use(format, text(20'001, 7));
  }
}

TEST(Dictionary, TrainedForZstd) {
  const Data dictionary = trained_dictionary();
  expect_dictionary_use(Format::zstd, dictionary);

  const View cut = View(dictionary).first(40);
  EXPECT_TRUE(fails_with(ErrorCode::invalid_data, "dictionary is corrupt", [&] {
    BatchDecoder(best_device(), {.format = Format::zstd, .dictionary = cut});
  }));
}

}  // namespace
}  // namespace billow::test
