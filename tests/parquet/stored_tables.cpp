#include "parquet/stored_tables.hpp"

#include <bit>

namespace billow::test {
namespace {

using parquet::Encoding;
using parquet::Layout;
using parquet::PhysicalType;
using testing::ElementsAre;

Data zigzag(u64 value) {
  return varint((value << 1) ^ -(value >> 63));
}

/// It is padded with zeros to `count` values.
Data packed(std::span<const u64> values, u64 count, u32 width) {
  Data all(count * width / 8);
  for (u64 bit = 0; bit < values.size() * width; ++bit) {
    all[bit / 8] |=
        static_cast<std::byte>(((values[bit / width] >> (bit % width)) & 1) << (bit % 8));
  }
  return all;
}

/// Fields of type i32, whose ids count from 1.
Data thrift_numbers(const Numbers& values) {
  Data all;
  for (const u64 value : values) {
    append(all, joined({bytes({0x15}), zigzag(value)}));
  }
  return all;
}

const Texts words{"apple", "applesauce and cream", "", "apply", "apple"};
const Numbers falling{90, 80, ~u64{4}, u64{1} << 40, 7};

}  // namespace

Data varint(u64 value) {
  Data all;
  for (; value >= 0x80; value >>= 7) {
    all.push_back(static_cast<std::byte>(value | 0x80));
  }
  all.push_back(static_cast<std::byte>(value));
  return all;
}

Data runs(const Numbers& values, u32 width) {
  Data all;
  for (std::span<const u64> rest = values; !rest.empty();) {
    const u64 equal =
        std::ranges::find_if(rest, [&](u64 value) { return value != rest[0]; }) - rest.begin();
    const u64 count = equal >= 8 ? equal : std::min<u64>(rest.size(), 8);
    append(all, equal >= 8 ? joined({varint(2 * equal), plain({rest[0]}, (width + 7) / 8)})
                           : joined({varint(3), packed(rest.first(count), 8, width)}));
    rest = rest.subspan(count);
  }
  return all;
}

Data levels(const Numbers& values, u32 width) {
  const Data coded = runs(values, width);
  return joined({plain({coded.size()}, 4), coded});
}

Data plain(const Numbers& values, u32 bytes) {
  Data all;
  for (const u64& value : values) {
    append(all, std::as_bytes(std::span(&value, 1)).first(bytes));
  }
  return all;
}

Data plain(const Texts& values) {
  Data all;
  for (const std::string& value : values) {
    append(all, joined({plain({value.size()}, 4), bytes_of(value)}));
  }
  return all;
}

/// Every miniblock of a block has one width, even one that is not there.
Data deltas(const Numbers& values) {
  Data all = joined({varint(128), varint(4), varint(values.size()), zigzag(values.at(0))});
  for (u64 first = 1; first < values.size(); first += 128) {
    Numbers block;
    for (u64 at = first; at < std::min<u64>(first + 128, values.size()); ++at) {
      block.push_back(values[at] - values[at - 1]);
    }
    const u64 least =
        std::ranges::min(block, {}, [](u64 delta) { return static_cast<i64>(delta); });
    std::ranges::for_each(block, [&](u64& delta) { delta -= least; });
    const auto width = static_cast<u32>(std::bit_width(std::ranges::max(block)));
    append(all, joined({zigzag(least), plain(Numbers(4, width), 1),
                        packed(block, (block.size() + 31) / 32 * 32, width)}));
  }
  return all;
}

Data with_prefixes(const Texts& values) {
  Numbers prefixes;
  Numbers lengths;
  std::string suffixes;
  std::string_view last;
  for (const std::string& value : values) {
    prefixes.push_back(std::ranges::mismatch(value, last).in1 - value.begin());
    lengths.push_back(value.size() - prefixes.back());
    suffixes += value.substr(prefixes.back());
    last = value;
  }
  return joined({deltas(prefixes), deltas(lengths), bytes_of(suffixes)});
}

Data header_of(const TestPage& page, u64 stored_size) {
  const auto encoding = static_cast<u64>(page.encoding);
  const auto of_levels = static_cast<u64>(page.level_encoding);
  const u64 size = page.stated_size.value_or(page.body.size());
  return page.is_dictionary ? joined({thrift_numbers({2, size, stored_size}), bytes({0x4C}),
                                      thrift_numbers({page.values, encoding}), bytes({0, 0})})
                            : joined({thrift_numbers({0, size, stored_size}), bytes({0x2C}),
                                      thrift_numbers({page.values, encoding, of_levels, of_levels}),
                                      bytes({0, 0})});
}

parquet::ColumnChunk TestFile::add(u64 rows, const std::vector<TestPage>& pages,
                                   std::optional<Format> format) {
  parquet::ColumnChunk chunk{.range = {0, bytes.size()}, .rows = rows};
  for (const TestPage& page : pages) {
    const Data stored = format ? encode(*format, page.body) : page.body;
    append(bytes, joined({header_of(page, stored.size()), stored}));
    chunk.values += page.is_dictionary ? 0 : page.values;
  }
  chunk.range.size = bytes.size() - chunk.range.offset;
  return chunk;
}

std::vector<parquet::Column> TestFile::read(const Device& device,
                                            const std::vector<parquet::Field>& fields,
                                            const parquet::ReadOptions& options) const {
  return parquet::read(device, std::array<Source, 1>{View(bytes)}, fields, options);
}

Numbers numbers_in(const Device& device, const Buffer<std::byte>& buffer, u32 width, u64 count) {
  const Data all = device.read(buffer);
  Numbers numbers(count);
  for (u64 at = 0; at < count; ++at) {
    numbers[at] = width == 0 ? std::to_integer<u64>(all.at(at / 8) >> (at % 8)) & 1 : 0;
    for (u32 byte = 0; byte < width; ++byte) {
      numbers[at] |= std::to_integer<u64>(all.at((at * width) + byte)) << (8 * byte);
    }
  }
  return numbers;
}

Texts texts_in(const Device& device, const parquet::Column& column) {
  const Numbers offsets = numbers_in(device, column.offsets, column.width, column.length + 1);
  const Data all = device.read(column.values);
  Texts texts;
  for (u64 at = 0; at < column.length; ++at) {
    texts.emplace_back(text_of(all).substr(offsets[at], offsets[at + 1] - offsets[at]));
  }
  return texts;
}

SampleTable::SampleTable() {
  const auto leaf = [&](parquet::Field field, const std::vector<TestPage>& pages) {
    field.chunks = {file.add(5, pages)};
    return field;
  };
  const parquet::Field text{
      .layout = Layout::text, .is_nullable = false, .type = PhysicalType::byte_array};
  parquet::Field views = text;
  views.has_views = true;
  parquet::Field dictionary = text;
  dictionary.layout = Layout::dictionary;
  dictionary.width = 1;
  const TestPage entries{3, Encoding::plain, plain(Texts{"b", "a", "c"}), true};
  const TestPage indices{3, Encoding::rle_dictionary, joined({bytes({2}), runs({1, 1, 0}, 2)})};
  const TestPage fallen_back{2, Encoding::plain, plain(Texts{"d", "a"})};
  // [[1, null], [], null, [2], [3]]
  const TestPage lists{
      6, Encoding::plain,
      joined({levels({0, 1, 0, 0, 0, 0}, 1), levels({3, 2, 1, 0, 3, 3}, 2), plain({1, 2, 3}, 4)})};
  fields = {
      {.layout = Layout::list, .has_views = true, .children = {leaf({.width = 2}, {lists})}},
      leaf(text, {entries, indices, fallen_back}),
      leaf(dictionary, {entries, indices, fallen_back}),
      leaf(views, {{5, Encoding::delta_byte_array, with_prefixes(words)}}),
      leaf({.is_nullable = false, .width = 8, .type = PhysicalType::int64},
           {{5, Encoding::delta_binary_packed, deltas(falling)}}),
      leaf({.layout = Layout::decimal,
            .is_nullable = false,
            .type = PhysicalType::fixed_len_byte_array,
            .type_length = 2},
           {{5, Encoding::byte_stream_split, bytes({0, 1, 255, 128, 0, 7, 0, 254, 0, 0})}}),
      // The levels 1, 0, 1, 1, 0 from the highest bit down.
      leaf({.width = 0, .type = PhysicalType::boolean},
           {{5, Encoding::rle, joined({bytes({0b1011'0000}), levels({1, 0, 1}, 1)}), false,
             Encoding::bit_packed}}),
  };
}

void read_small_tables(const Device& device) {
  const SampleTable sample;
  const std::vector<parquet::Column> columns = sample.file.read(device, sample.fields);
  const auto numbers = std::bind_front(numbers_in, device);
  const parquet::Column& lists = columns.at(0);
  EXPECT_THAT(numbers(lists.offsets, 4, 6), ElementsAre(0, 2, 2, 2, 3, 4));
  EXPECT_THAT(numbers(lists.views, 4, 5), ElementsAre(2, 0, 0, 1, 1));
  EXPECT_THAT(numbers(lists.validity, 0, 5), ElementsAre(1, 1, 0, 1, 1));
  EXPECT_THAT(numbers(parquet::fill_nulls(device, lists.children.at(0), 9), 2, 4),
              ElementsAre(1, 9, 2, 3));
  EXPECT_THAT(texts_in(device, columns.at(1)), ElementsAre("a", "a", "b", "d", "a"));
  EXPECT_THAT(texts_in(device, columns.at(2).children.at(0)), ElementsAre("b", "a", "c", "d"));
  EXPECT_THAT(numbers(columns.at(2).values, 1, 5), ElementsAre(1, 1, 0, 3, 1));
  EXPECT_EQ(texts_in(device, columns.at(3)), words);
  EXPECT_THAT(numbers(columns.at(3).views, 4, 8),
              ElementsAre(5, 0x6C707061, 'e', 0, 20, 0x6C707061, 0, 5));
  EXPECT_EQ(numbers(columns.at(4).values, 8, 5), falling);
  EXPECT_THAT(numbers(columns.at(5).values, 4, 5), ElementsAre(7, 256, ~1U, 0xFFFF8000, 0));
  EXPECT_THAT(numbers(columns.at(6).validity, 0, 5), ElementsAre(1, 0, 1, 1, 0));
  EXPECT_THAT(numbers(columns.at(6).values, 0, 5), ElementsAre(1, 0, 0, 1, 0));
}

}  // namespace billow::test
