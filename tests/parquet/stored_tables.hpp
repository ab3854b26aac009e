#pragma once

/// Writes Parquet's pages as its specification describes them, apart from the reader's code.

#include "billow/parquet.hpp"
#include "parquet/page_header.hpp"
#include "support/samples.hpp"

namespace billow::test {

using Numbers = std::vector<u64>;
using Texts = std::vector<std::string>;

Data varint(u64 value);
/// The hybrid encoding, with a run for eight or more equal values.
Data runs(const Numbers& values, u32 width);
/// The same as a page of version 1 has its levels: after their size.
Data levels(const Numbers& values, u32 width);
Data plain(const Numbers& values, u32 bytes);
Data plain(const Texts& values);
Data deltas(const Numbers& values);
Data with_prefixes(const Texts& values);

struct TestPage {
  u64 values = 0;
  parquet::Encoding encoding{};
  Data body;
  bool is_dictionary = false;
  parquet::Encoding level_encoding = parquet::Encoding::rle;
  std::optional<u64> stated_size;  ///< In place of the body's true one.
};

Data header_of(const TestPage& page, u64 stored_size);

/// Column chunks, one after another in memory.
struct TestFile {
  parquet::ColumnChunk add(u64 rows, const std::vector<TestPage>& pages,
                           std::optional<Format> format = {});
  std::vector<parquet::Column> read(const Device& device, const std::vector<parquet::Field>& fields,
                                    const parquet::ReadOptions& options = {}) const;

  Data bytes;
};

/// The first `count` elements of a buffer, each of `width` bytes, or for none, of a bit.
Numbers numbers_in(const Device& device, const Buffer<std::byte>& buffer, u32 width, u64 count);
Texts texts_in(const Device& device, const parquet::Column& column);

/// Columns that between them have every layout and encoding.
struct SampleTable {
  SampleTable();

  TestFile file;
  std::vector<parquet::Field> fields;
};

/// Reads that table, which needs every kernel of the Parquet reader, and checks it.
void read_small_tables(const Device& device);

}  // namespace billow::test
