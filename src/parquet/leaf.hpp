#pragma once

/// The leaves of a schema. Each has its own pages, whose levels describe every array on its path.

#include <algorithm>

#include "parquet/page_header.hpp"
#include "parquet/records.hpp"

namespace billow::parquet {

/// Each leaf's first test holds for the entries that start a row.
inline constexpr u32 row_test = 0;

/// One of Arrow's arrays on a leaf's path. Its tests are numbers in `Leaf::tests`.
struct Node {
  const Field* field = nullptr;
  Column* column = nullptr;
  Layout layout{};
  u32 width = 0;  ///< As it is first written. Offsets may need more, and indices are cut later.
  /// Whether this leaf writes it. The other leaves below it only have to agree on its length.
  bool is_owned = true;
  u32 slot_test = 0;
  u32 valid_test = 0;  ///< It is `slot_test` if the array cannot have nulls.
  u32 child_test = 0;  ///< The `slot_test` of a list's elements, or of a dictionary's.
};

struct Page {
  PageHeader header;
  const ColumnChunk* chunk = nullptr;
  u64 offset = 0;  ///< Of its header, in its source.
  u32 number = 0;  ///< In its chunk.
  bool starts_chunk = false;
  bool ends_chunk = false;
  u32 dictionary = nothing;  ///< The one of `Leaf::pages` that its values are indices into.

  bool is_stored() const { return chunk->range.source != ColumnChunk::absent; }
  bool is_dictionary() const { return header.type == PageType::dictionary_page; }
  bool is_compressed() const {
    return chunk->compression != Compression::uncompressed && header.is_compressed;
  }
  /// Once it is decompressed.
  u32 bytes() const {
    return is_compressed() ? header.uncompressed_page_size : header.compressed_page_size;
  }
};

struct Leaf {
  const Field* field = nullptr;
  std::string name;  ///< With those above it, joined by dots.
  std::vector<Node> nodes;
  std::vector<LevelTest> tests;
  u32 value_test = 0;
  u32 text_test = nothing;
  u32 max_repetition = 0;
  u32 max_definition = 0;
  std::vector<Page> pages;

  /// The bytes of a stored value; 0 for booleans and byte arrays.
  u32 value_bytes() const;
  u64 rows() const;
};

/// What some of a leaf's pages hold.
struct Counts {
  explicit Counts(const Leaf& leaf) : passing(leaf.tests.size()) {}

  std::vector<u64> passing;  ///< The entries that pass each test.
  u64 text_bytes = 0;

  Counts& operator+=(const Counts& more) {
    std::ranges::transform(passing, more.passing, passing.begin(), std::plus{});
    text_bytes += more.text_bytes;
    return *this;
  }
};

/// Checks the fields, gives each column their shape, and lists the leaves, as yet with no pages.
std::vector<Leaf> leaves_of(std::span<const Field> fields, std::span<Column> columns);

/// The sources, and what messages call them.
struct Files {
  std::span<const Source> sources;
  std::span<const std::string> names;

  /// The words for one of a leaf's chunks.
  std::string place_of(const Leaf& leaf, const ColumnChunk& chunk) const;
  [[noreturn]] void reject(const Leaf& leaf, const Page& page, std::string_view problem,
                           ChunkStatus status = ChunkStatus::corrupt) const;
};

/// Reads and checks the header of every page, on many threads.
void list_pages(const Files& files, std::span<Leaf> leaves);

}  // namespace billow::parquet
