#pragma once

/// `PageHeader` of parquet.thrift, in Thrift's compact protocol.

#include <optional>
#include <span>

#include "billow/types.hpp"

namespace billow::parquet {

enum class PageType : u32 { data_page, index_page, dictionary_page, data_page_v2 };

enum class Encoding : u32 {
  plain = 0,
  plain_dictionary = 2,
  rle = 3,
  bit_packed = 4,
  delta_binary_packed = 5,
  delta_length_byte_array = 6,
  delta_byte_array = 7,
  rle_dictionary = 8,
  byte_stream_split = 9,
};

/// The fields of the header and of the one for its type of page. No size is negative.
struct PageHeader {
  u32 header_bytes = 0;
  PageType type{};
  u32 uncompressed_page_size = 0;
  u32 compressed_page_size = 0;
  std::optional<u32> crc;

  u32 num_values = 0;
  Encoding encoding{};
  Encoding definition_level_encoding = Encoding::rle;
  Encoding repetition_level_encoding = Encoding::rle;
  /// A page of version 2 starts with its levels, which are never compressed.
  u32 definition_levels_byte_length = 0;
  u32 repetition_levels_byte_length = 0;
  bool is_compressed = true;

  u32 level_bytes() const { return definition_levels_byte_length + repetition_levels_byte_length; }
};

/// The header that `bytes` start with, or nothing if they end inside it. A bad one is a
/// `DataError`.
std::optional<PageHeader> parse_page_header(std::span<const std::byte> bytes);

/// Throws the `DataError` for a page. The caller adds which one it is.
[[noreturn]] void reject_page(const std::string& problem);

}  // namespace billow::parquet
