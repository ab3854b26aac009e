#pragma once

/// Looking at the first bytes of some input, on the host.

#include <algorithm>
#include <string_view>

#include "codec/format.hpp"

namespace billow::codec {

inline std::string_view text_of(Head head) {
  return {reinterpret_cast<const char*>(head.data()), head.size()};
}

/// The little-endian word at `at`. Bytes past the end read as zero.
inline u32 word_at(Head head, std::size_t at) {
  u32 word = 0;
  for (std::size_t byte = 0; byte < 4 && at + byte < head.size(); ++byte) {
    word |= std::to_integer<u32>(head[at + byte]) << (8 * byte);
  }
  return word;
}

/// Whether it is text, in UTF-8 or in any encoding of one byte a character. Compressed data soon
/// has a control character that text never holds.
inline bool is_text(Head head) {
  return std::ranges::all_of(text_of(head), [](unsigned char c) {
    return c >= ' ' || (c >= '\a' && c <= '\r') || c == '\x1B';
  });
}

inline Evidence magic_if(bool is_there) {
  return is_there ? Evidence::magic_number : Evidence::none;
}

/// The detection of a format that has no header.
inline Evidence only_by_suffix(Head /*head*/) {
  return Evidence::needs_suffix;
}

}  // namespace billow::codec
