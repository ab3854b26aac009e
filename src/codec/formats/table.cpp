#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "codec/formats/blosc/rows.hpp"
#include "codec/formats/deflate/rows.hpp"
#include "codec/formats/hadoop/rows.hpp"
#include "codec/formats/lz4/rows.hpp"
#include "codec/formats/snappy/rows.hpp"
#include "codec/formats/zstd/rows.hpp"

namespace billow {

std::span<const codec::FormatRow* const> codec::format_table() {
  static constexpr std::array rows{
      &deflate::gzip_row, &deflate::zlib_row,  &deflate::raw_row, &zstd::row,
      &lz4::frame_row,    &lz4::block_row,     &snappy::raw_row,  &snappy::framed_row,
      &blosc::row,        &hadoop::snappy_row, &hadoop::lz4_row,  &lz4::sized_row,
  };
  return rows;
}

const codec::FormatRow& codec::row_of(Format format) {
  const auto rows = format_table();
  const auto found =
      std::ranges::find(rows, format, [](const FormatRow* row) { return row->info.format; });
  if (found == rows.end()) {
    throw Error(ErrorCode::invalid_argument,
                fmt::format("{} is not the number of a format", static_cast<u32>(format)),
                "choose one from `formats()`");
  }
  return **found;
}

std::span<const FormatInfo> formats() {
  static const std::vector<FormatInfo> all = [] {
    std::vector<FormatInfo> list;
    std::ranges::transform(codec::format_table(), std::back_inserter(list),
                           &codec::FormatRow::info);
    return list;
  }();
  return all;
}

std::string_view name_of(Format format) {
  return format == Format::automatic ? "auto" : codec::row_of(format).info.name;
}

}  // namespace billow
