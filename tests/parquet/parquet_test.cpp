/// What pyarrow cannot write, and limits that it cannot reach. tests/python has the comparisons
/// with it.

#include "parquet/read.hpp"
#include "parquet/stored_tables.hpp"
#include "support/faulty_device.hpp"

namespace billow::test {
namespace {

using parquet::Column;
using parquet::Compression;
using parquet::Encoding;
using parquet::Field;
using parquet::Layout;
using parquet::PhysicalType;

const Field integers{.name = "x", .is_nullable = false};
const Field texts{
    .name = "x", .layout = Layout::text, .is_nullable = false, .type = PhysicalType::byte_array};

BILLOW_ON_EACH_DEVICE(Parquet);

TEST_P(Parquet, ReadsEveryLayoutAndEncoding) {
  read_small_tables(device);
}

TEST_P(Parquet, SharesOneLongPageAmongTheLanes) {
  std::mt19937 random(1);
  Numbers is_valid;
  Numbers numbers;
  Texts words;
  while (is_valid.size() < 12'000) {
    is_valid.insert(is_valid.end(), 1 + (random() % 12), random() % 2);
  }
  for (const u64 valid : is_valid) {
    numbers.push_back(valid * (random() % 4));
    words.emplace_back(valid * (random() % 6), static_cast<char>(random() % 2));
  }
  Numbers stored_numbers;
  Texts stored_words;
  for (std::size_t row = 0; row < is_valid.size(); ++row) {
    stored_numbers.insert(stored_numbers.end(), is_valid[row], numbers[row]);
    stored_words.insert(stored_words.end(), is_valid[row], words[row]);
  }
  const u64 rows = is_valid.size();
  const auto page = [&](Encoding encoding, const Data& values) {
    return std::vector<TestPage>{{rows, encoding, joined({levels(is_valid, 1), values})}};
  };
  TestFile file;
  const std::vector<Column> columns = file.read(
      device,
      {{.chunks = {file.add(rows, page(Encoding::delta_binary_packed, deltas(stored_numbers)))}},
       {.layout = Layout::text,
        .type = PhysicalType::byte_array,
        .chunks = {file.add(rows, page(Encoding::plain, plain(stored_words)))}}});
  EXPECT_EQ(numbers_in(device, columns[0].validity, 0, rows), is_valid);
  EXPECT_EQ(numbers_in(device, columns[0].values, 4, rows), numbers);
  EXPECT_EQ(texts_in(device, columns[1]), words);
}

TEST(ParquetCodecs, EachFormOfLz4AndGzipIsTriedPageByPage) {
  const Numbers values(300, 77);
  for (const auto& [codec, first, second] :
       {std::tuple(Compression::lz4, Format::hadoop_lz4, Format::lz4_block),
        {Compression::gzip, Format::zlib, Format::gzip}}) {
    TestFile file;
    Field field = integers;
    for (const Format format : {first, second, first}) {
      field.chunks.push_back(file.add(100, {{100, {}, plain(Numbers(100, 77), 4)}}, format));
      field.chunks.back().compression = codec;
    }
    EXPECT_EQ(numbers_in(best_device(), file.read(best_device(), {field})[0].values, 4, 300),
              values);
  }
}

/// Lists of two texts, from a dictionary in one page and PLAIN in the next.
struct ManyPages {
  explicit ManyPages(u64 chunks) {
    const Texts entries{"", std::string(150, 'a'), "bc"};
    const u64 count = 2000;
    Numbers repetitions;
    Numbers indices;
    Texts values;
    for (u64 at = 0; at < count; ++at) {
      repetitions.push_back(at % 2);
      indices.push_back(at % 3);
      values.push_back(entries[at % 3]);
    }
    const Data both = joined({levels(repetitions, 1), levels(Numbers(count, 1), 1)});
    field.children[0].chunks.assign(chunks,
                                    file.add(count, {{3, {}, plain(entries), true},
                                                     {count, Encoding::rle_dictionary,
                                                      joined({both, bytes({2}), runs(indices, 2)})},
                                                     {count, {}, joined({both, plain(values)})}}));
    for (u64 page = 0; page < 2 * chunks; ++page) {
      expected.insert(expected.end(), values.begin(), values.end());
    }
  }

  TestFile file;
  Field field{.layout = Layout::list, .is_nullable = false, .children = {texts}};
  Texts expected;
};

TEST(ParquetLimits, OffsetsAreLargeOnlyWhereTheyMustBe) {
  const ManyPages table(3);
  const u64 elements = table.expected.size();
  const u64 text_bytes = 6 * ((667 * 150) + (666 * 2));
  const std::array<Source, 1> sources{View(table.file.bytes)};
  for (const u64 memory : {1 << 20, 1 << 30}) {
    for (const u64 limit : {text_bytes, text_bytes - 1, elements, elements - 1}) {
      const Column lists = parquet::read(best_device(), {sources}, {&table.field, 1},
                                         {memory, 1 << 26, limit}, true)[0];
      EXPECT_EQ(lists.width, limit < elements ? 8 : 4);
      EXPECT_EQ(lists.children[0].width, limit < text_bytes ? 8 : 4);
      EXPECT_EQ(numbers_in(best_device(), lists.offsets, lists.width, lists.length + 1).back(),
                elements);
      EXPECT_EQ(texts_in(best_device(), lists.children[0]), table.expected);
    }
  }
}

TEST(ParquetLimits, TextThatOutgrowsItsGuessIsCounted) {
  Texts entries(100);
  entries[0].assign(100, 'a');
  const TestPage indices{1000, Encoding::rle_dictionary,
                         joined({levels(Numbers(1000, 1), 1), bytes({0}), runs(Numbers(1000), 0)})};
  const TestPage nulls{10, {}, levels(Numbers(10), 1)};
  TestFile file;
  Field field = texts;
  field.is_nullable = true;
  field.chunks.assign(12, file.add(1010, {{100, {}, plain(entries), true}, nulls, indices}));
  const Column column = file.read(best_device(), {field, field}, {.memory = 2 << 20})[1];
  EXPECT_EQ(column.null_count, 120);
  EXPECT_EQ(std::ranges::count(texts_in(best_device(), column), entries[0]), 12'000);
}

TEST(ParquetLimits, AColumnMayBeLargerThanABinding) {
  const auto faults = std::make_shared<Faults>();
  faults->binding_bytes = 128 << 10;
  const Device device = faulty_device(faults, false);
  const ManyPages table(10);
  const Column lists = table.file.read(device, {table.field})[0];
  ASSERT_GT(lists.children[0].offsets.size(), faults->binding_bytes);
  EXPECT_EQ(texts_in(device, lists.children[0]), table.expected);

  TestFile file;
  Field field = integers;
  field.chunks = {file.add(40'000, {{40'000, {}, Data(160'000)}})};
  EXPECT_TRUE(
      fails_with(ErrorCode::limit_exceeded, "smaller pages", [&] { file.read(device, {field}); }));
}

TEST(ParquetLimits, MemoryBesideTheResultStaysUnderTheBudgetAtTenTimesTheSize) {
  constexpr u64 memory = 4 << 20;
  const Device& device = best_device();
  for (const u64 chunks : {20, 200}) {
    ManyPages table(chunks);
    device.trim();
    const u64 before = device.statistics().device_bytes;
    const Column lists = table.file.read(device, {table.field}, {.memory = memory})[0];
    const u64 peak = device.statistics().peak_device_bytes - before;
    const Column& text = lists.children[0];
    const u64 result = lists.offsets.size() + text.offsets.size() + text.values.size();
    EXPECT_EQ(text.length, table.expected.size());
    EXPECT_GT(result, chunks / 20 * memory);
    EXPECT_LT(peak, result + memory) << chunks;
  }
}

testing::AssertionResult is_refused(Field field, u64 rows, const std::vector<TestPage>& pages,
                                    const std::string& words) {
  TestFile file;
  (field.children.empty() ? field : field.children[0]).chunks = {file.add(rows, pages)};
  return fails_with(ErrorCode::invalid_data, words,
                    [&] { file.read(reference_device(), {field}); });
}

TEST(ParquetFaults, BadLevelsAreNamed) {
  const Field lists{.name = "a", .layout = Layout::list, .children = {integers}};
  const auto page = [](const Numbers& repetitions, const Numbers& definitions) {
    return TestPage{
        2, {}, joined({levels(repetitions, 1), levels(definitions, 2), plain({1, 2}, 4)})};
  };
  const TestPage good = page({0, 1}, {2, 2});
  const std::string impossible = "column a.x, row group 0, page 1: it has a level that is imposs";
  EXPECT_TRUE(is_refused(lists, 2, {good, page({0, 1}, {2, 3})}, impossible));
  EXPECT_TRUE(is_refused(lists, 2, {good, page({0, 1}, {2, 1})}, impossible));
  EXPECT_TRUE(is_refused(lists, 1, {page({1, 0}, {2, 2})}, "page 0: it has a level"));
  EXPECT_TRUE(is_refused(lists, 1, {page({0, 1}, {})}, "its levels are corrupt"));
  EXPECT_TRUE(is_refused(lists, 1, {{2, {}, bytes({255, 255, 255, 255})}}, "levels are corrupt"));
  EXPECT_TRUE(is_refused(lists, 3, {good, good}, "page 1: its levels do not give the rows"));
  EXPECT_TRUE(is_refused(lists, 1, {good, good}, "page 1: its levels do not give the rows"));

  Field triples = lists;
  triples.list_size = 3;
  EXPECT_TRUE(is_refused(triples, 2, {good, good}, "page 1: a list of a fixed size"));
  EXPECT_TRUE(is_refused(triples, 1, {good}, "its last list has another size"));

  TestFile file;
  Field pairs{.layout = Layout::structure, .is_nullable = false, .children = {integers, integers}};
  pairs.children[0].chunks = {file.add(1, {good})};
  pairs.children[1].chunks = {file.add(1, {good, page({1, 1}, {2, 2})})};
  EXPECT_TRUE(fails_with(ErrorCode::invalid_data, "disagree with those of the column's first", [&] {
    file.read(reference_device(), {{.layout = Layout::list, .children = {pairs}}});
  }));
}

TEST(ParquetFaults, BadValuesAreNamed) {
  const TestPage entries{2, {}, plain({5, 6}, 4), true};
  const auto indices = [](int width, const Numbers& values) {
    return TestPage{2, Encoding::rle_dictionary, joined({bytes({width}), runs(values, width)})};
  };
  const std::string few = "page 0: its values are corrupt";
  EXPECT_TRUE(
      is_refused(integers, 2, {entries, indices(2, {1, 2})}, "page 1: it has an index past"));
  EXPECT_TRUE(is_refused(integers, 2, {entries, indices(33, {0, 1})}, "its values are corrupt"));
  EXPECT_TRUE(is_refused(integers, 2, {indices(1, {0, 1})}, "it needs a dictionary"));
  EXPECT_TRUE(is_refused(integers, 2, {{2, {}, Data(7)}}, few));
  EXPECT_TRUE(is_refused(integers, 2, {{2, Encoding::delta_binary_packed, deltas({1})}}, few));
  EXPECT_TRUE(is_refused(texts, 1, {{1, {}, plain({~u64{1}}, 8)}}, few));
  for (const auto& [prefix, length] : {std::pair<u64, u64>{2, 0}, {0, 2}, {0, ~u64{0}}}) {
    const Data body = joined({deltas({0, prefix}), deltas({1, length}), bytes_of("ab")});
    EXPECT_TRUE(is_refused(texts, 2, {{2, Encoding::delta_byte_array, body}}, "impossible length"));
  }
  EXPECT_TRUE(is_refused(texts, 1, {{1, Encoding::rle, Data(9)}}, "does not read encoding 3"));
}

TEST(ParquetFaults, NothingIsAllocatedOnAHeadersWord) {
  const Device& device = best_device();
  for (const TestPage& page : {TestPage{.values = 1, .body = Data(4), .stated_size = 100 << 20},
                               TestPage{.values = 100 << 20, .body = Data(4)}}) {
    TestFile file;
    Field field = integers;
    field.chunks = {file.add(1, {page}, Format::snappy)};
    field.chunks[0].compression = Compression::snappy;
    field.chunks[0].values = 1;
    device.trim();
    const u64 before = device.statistics().device_bytes;
    EXPECT_TRUE(fails_with(ErrorCode::invalid_data, "page 0: it",
                           [&] { file.read(device, {field}, {.memory = 8 << 20}); }));
    EXPECT_LT(device.statistics().peak_device_bytes - before, 8 << 20);
  }
}

void mutate(std::span<std::byte> data, std::mt19937& random) {
  for (u64 changes = 1 + (random() % 3); changes > 0; --changes) {
    std::byte& byte = data[random() % data.size()];
    byte = random() % 2 == 0 ? static_cast<std::byte>(random())
                             : byte ^ std::byte{1} << (random() % 8);
  }
}

void expect_sound(const Device& device, const Field& field, const Column& column) {
  if (column.offsets.size() > 0) {
    const Numbers offsets = numbers_in(device, column.offsets, column.width, column.length + 1);
    EXPECT_TRUE(std::ranges::is_sorted(offsets));
    EXPECT_EQ(offsets.back(),
              field.layout == Layout::list ? column.children[0].length : column.values.size());
  } else if (field.layout == Layout::dictionary) {
    EXPECT_THAT(numbers_in(device, column.values, column.width, column.length),
                testing::Each(testing::Lt(column.children[0].length)));
  }
}

/// The reference device also fails on a race, a read of undefined memory, or an endless loop.
TEST(ParquetFaults, MutatedPagesGiveAnErrorOrSoundColumns) {
  const SampleTable sample;
  const u64 trials = setting("BILLOW_MUTATIONS", 280);
  std::mt19937 random(1);
  u64 refused = 0;
  for (u64 trial = 0; trial < trials; ++trial) {
    const Field& field = sample.fields[trial % sample.fields.size()];
    const SourceRange range = (field.children.empty() ? field : field.children[0]).chunks[0].range;
    const u64 spared = trial % 4 == 0 ? 0 : header_of({}, 0).size();
    TestFile file = sample.file;
    mutate(std::span(file.bytes).subspan(range.offset + spared, range.size - spared), random);
    try {
      const Column column = file.read(reference_device(), {field})[0];
      EXPECT_EQ(column.length, 5);
      expect_sound(reference_device(), field, column);
    } catch (const DataError& error) {
      EXPECT_THAT(error.message(), testing::HasSubstr(", row group 0, page "));
      refused += 1;
    }
  }
  EXPECT_GT(refused, trials / 4);
  EXPECT_LT(refused, trials);
}

TEST(ParquetHeaders, UnknownFieldsAreSkippedAndACutHeaderAsksForMore) {
  Data header = header_of({.values = 300, .encoding = Encoding::rle, .stated_size = 70'000}, 9);
  header.pop_back();
  // From id 20: a binary, a list of two booleans, a map from i8 to double, and a struct.
  append(header, joined({bytes({0x08, 40, 2, 7, 7, 0x19, 0x21, 1, 2, 0x1B, 1, 0x37}), Data(9),
                         bytes({0x1C, 0x11, 0, 0})}));
  const parquet::PageHeader parsed =
      parquet::parse_page_header(header).value_or(parquet::PageHeader{});
  EXPECT_EQ(std::tuple(parsed.header_bytes, parsed.num_values, parsed.encoding,
                       parsed.uncompressed_page_size, parsed.compressed_page_size),
            std::tuple(header.size(), 300, Encoding::rle, 70'000, 9));
  for (std::size_t size = 0; size < header.size(); ++size) {
    EXPECT_FALSE(parquet::parse_page_header(View(header).first(size))) << size;
  }
  EXPECT_THROW(parquet::parse_page_header(Data(100'000, std::byte{0x9C})), DataError);

  std::mt19937 random(1);
  for (u32 trial = 0; trial < 20'000; ++trial) {
    Data changed = header;
    mutate(changed, random);
    try {
      const auto found = parquet::parse_page_header(changed).value_or(parquet::PageHeader{});
      EXPECT_LE(found.header_bytes, changed.size());
      EXPECT_EQ(
          (found.num_values | found.compressed_page_size | found.uncompressed_page_size) >> 31, 0);
    } catch (const DataError& error) {
      EXPECT_EQ(error.status(), ChunkStatus::corrupt);
    }
  }
}

}  // namespace
}  // namespace billow::test
