#pragma once

/// The patterns as a trie, whose edges lie in one hash table. A state is the slot of the edge that
/// leads to it, so a step is one load. A filter on the first few bytes spares most places the walk.

#include <bitset>
#include <span>
#include <string>

#include "billow/billow.hpp"

namespace billow::search {

inline constexpr u32 no_pattern = ~u32{0};
inline constexpr u32 filter_words = 1024;

/// `x` is the key: zero, or the state that the edge leaves and its byte. `y` is the pattern that
/// ends where it leads.
using Edge = Vec2<u32>;

/// `prefix_mask` covers the bytes of a word that every pattern has.
BILLOW_STRUCT(TrieShape, (u32, ignores_case), (u32, prefix_mask), (u32, slot_shift),
              (u32, empty_pattern));

/// These three serve the host and the device alike.
inline constexpr u32 root = 1U << 23;
auto key_of(const auto& state, const auto& byte) {
  return (state + 1U) << 8 | byte;
}
auto scramble(const auto& word) {
  return word * 0x9E3779B1U;
}
auto filter_bit(const auto& prefix) {
  return scramble(prefix) >> 17;
}

struct Trie {
  Trie(std::span<const std::string> patterns, bool ignore_case);

  TrieShape shape;
  std::vector<Edge> edges;
  std::vector<u32> filter;
  std::bitset<256> bytes_used;  ///< Those that a match may hold.
  u64 longest = 0;
  u64 most_at_a_place = 1;  ///< Of patterns that can match there together.
};

}  // namespace billow::search
