#pragma once

/// The size of an LZ4 block's output, on the host.

#include <span>

#include "codec/formats/lz4/spec.hpp"
#include "codec/lz/stop.hpp"

namespace billow::codec::lz4 {

struct Measured {
  Stop fault = Stop::finished;
  u64 size = 0;
};

/// Adds up a block's lengths. Its matches may reach `history_bytes` back from its start.
inline Measured measure(std::span<const std::byte> block, u64 history_bytes) {
  u64 at = 0;
  const auto byte = [&](u64 place) { return std::to_integer<u64>(block[place]); };
  const auto length = [&](u64 bits) {
    for (bool goes_on = bits == token::long_length; goes_on && at++ < block.size();) {
      bits += byte(at - 1);
      goes_on = byte(at - 1) == 0xFF;
    }
    return bits;
  };
  for (u64 size = 0; at < block.size();) {
    const u64 lengths = byte(at++);
    const u64 literals = length(lengths >> token::literals.first);
    at += literals;
    size += literals;
    if (at + 2 > block.size()) {
      return {at == block.size() ? Stop::finished : Stop::truncated, size};
    }
    if ((byte(at) | byte(at + 1) << 8) - 1 >= size + history_bytes) {
      return {Stop::bad_offset};
    }
    at += 2;
    size += min_match + length(lengths & token::long_length);
  }
  return {Stop::truncated};
}

}  // namespace billow::codec::lz4
