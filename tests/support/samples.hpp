#pragma once

/// Seeded data to compress, and ways to compare it.

#include <algorithm>
#include <ostream>
#include <random>

#include "stock/stock.hpp"
#include "support/devices.hpp"

namespace billow {

inline std::ostream& operator<<(std::ostream& out, Format format) {
  return out << name_of(format);
}

namespace test {

using stock::append;
using stock::bytes_of;
using stock::Data;
using stock::encode;
using stock::text_of;
using stock::View;

inline const std::vector<Format> all_formats = [] {
  std::vector<Format> all;
  std::ranges::transform(formats(), std::back_inserter(all), &FormatInfo::format);
  return all;
}();

inline constexpr std::array blosc_codecs{"blosclz", "lz4", "snappy", "zlib", "zstd"};

/// Lines of made-up words, some far more common than others.
Data text(u64 size, u32 seed = 1);
Data noise(u64 size, u32 seed = 1);
/// Stretches of text, noise, runs, short periods, skewed bytes and far copies.
Data mixture(u64 size, u32 seed = 1);

/// For zstd, on `text`.
Data trained_dictionary();

Data joined(std::initializer_list<View> parts);
Data bytes(std::initializer_list<int> values);
/// The low `size` bytes of a number.
Data little_endian(u64 number, u64 size);

/// Names the first difference, and prints no megabytes.
testing::AssertionResult same(View actual, View expected);

/// A test's name for a format.
std::string format_name(const testing::TestParamInfo<Format>& run);

}  // namespace test
}  // namespace billow
