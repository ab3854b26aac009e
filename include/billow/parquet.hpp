#pragma once

/// Reads Parquet's column chunks into columns on a device, in Arrow's layout. A Parquet library
/// reads the footer, and so says where the chunks are and what they mean.

#include "billow/decompress.hpp"
#include "billow/files.hpp"

namespace billow::parquet {

/// These two have the values of Parquet's `Type` and `CompressionCodec`.
enum class PhysicalType : u32 {
  boolean,
  int32,
  int64,
  int96,  ///< It is read as nanoseconds since 1970.
  float32,
  float64,
  byte_array,
  fixed_len_byte_array,
};
enum class Compression : u32 { uncompressed, snappy, gzip, lzo, brotli, lz4, zstd, lz4_raw };

/// One leaf's part of one row group.
struct ColumnChunk {
  /// As the `source` of `range`: nothing is stored, and each row is `constant`, or else null.
  static constexpr u64 absent = ~u64{0};

  SourceRange range;  ///< From its first page on. It may reach past the last.
  u64 rows = 0;
  u64 values = 0;  ///< The footer's `num_values`, which counts nulls and empty lists.
  Compression compression = Compression::uncompressed;
  u32 row_group = 0;  ///< Its number in its file, for messages.
  std::optional<u32> constant;
};

/// The layouts of Arrow that a field can be read to. Later releases may add to the list.
enum class Layout : u32 {
  structure,    ///< It has a child for each member.
  list,         ///< It has one child. A map is a list of structures.
  null,         ///< It has a length and nothing else.
  fixed_width,  ///< Booleans, numbers and fixed-size binary. An integer is cut to `Field::width`.
  decimal,      ///< Little-endian and sign-extended, from an integer or from big-endian bytes.
  text,         ///< Strings and binary.
  dictionary,   ///< Indices into one child, which is text with each value once.
};

/// A column, or a part of a nested one. Its tree gives the leaves' definition and repetition
/// levels: a nullable field adds a definition level, and a list adds one of each.
struct Field {
  std::string name;
  Layout layout = Layout::fixed_width;
  bool is_nullable = true;
  /// The bytes of each value, index or offset, or 0 for booleans. Offsets of 4 bytes become 8 where
  /// they must, and indices of 1 or 2 become 4.
  u32 width = 4;
  std::optional<u32> list_size;  ///< The length that each list must have.
  bool has_views = false;        ///< Whether a list or text also gets `Column::views`.
  std::vector<Field> children;

  /// The rest is for a leaf.
  PhysicalType type = PhysicalType::int32;
  u32 type_length = 0;  ///< Of a `fixed_len_byte_array`.
  std::vector<ColumnChunk> chunks;
};

/// Arrow's buffers for one field. Those that its layout lacks name no memory.
struct Column {
  /// A view's buffer number n stands for `values` from n times this many bytes on.
  static constexpr u64 view_buffer_step = u64{1} << 30;

  u64 length = 0;
  u64 null_count = 0;
  u32 width = 0;               ///< As in `Field`.
  Buffer<std::byte> validity;  ///< A bit for each element, if any is null.
  Buffer<std::byte> offsets;   ///< One more than there are elements.
  Buffer<std::byte> values;    ///< That of a null is zero.
  Buffer<std::byte> views;     ///< Arrow's views of text, or the size of each list.
  std::vector<Column> children;
};

struct ReadOptions {
  bool verify = true;         ///< Whether the CRCs of pages, and of their codecs, are verified.
  u64 memory = u64{1} << 30;  ///< The device memory to stay under, beside the result.
  /// What messages call each source. Without it, a file goes by its path.
  std::span<const std::string> names;
};

/// Reads a column for each field, with its chunks' rows one after another, and waits for that. A
/// damaged page is a `DataError` that names its file, column, row group and number.
std::vector<Column> read(const Device& device, std::span<const Source> sources,
                         std::span<const Field> fields, const ReadOptions& options = {});

/// A copy of a column's values, with the bits of `fill` for each null. They must have at most 8
/// bytes. Booleans become a byte each.
Buffer<std::byte> fill_nulls(const Device& device, const Column& column, u64 fill);

}  // namespace billow::parquet
