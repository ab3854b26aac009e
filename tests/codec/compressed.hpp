#pragma once

/// What the tests of the encoders share.

#include <ranges>

#include "billow/compress.hpp"
#include "support/samples.hpp"

namespace billow::test {

inline const std::vector<Format> written_formats = [] {
  std::vector<Format> all;
  std::ranges::copy_if(all_formats, std::back_inserter(all), can_compress);
  return all;
}();

/// By the format's stock library.
inline testing::AssertionResult decodes_to(Format format, View compressed, View original) {
  Data output(original.size() + 1);
  const std::optional<u64> size = stock::decode(format, compressed, output);
  if (!size) {
    return testing::AssertionFailure()
           << "the stock decoder refuses what " << original.size() << " bytes became";
  }
  const View decoded = View(output).first(*size);
  // Comparing text is far faster than looking for the first difference.
  return text_of(decoded) == text_of(original) ? testing::AssertionSuccess()
                                               : same(decoded, original);
}

/// A little-endian number.
inline u64 number_at(View data, u64 at, u64 bytes) {
  u64 number = 0;
  for (const std::byte byte : data.subspan(at, bytes) | std::views::reverse) {
    number = number << 8 | std::to_integer<u64>(byte);
  }
  return number;
}

}  // namespace billow::test
