#include "search/trie.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cstring>
#include <set>

namespace billow::search {
namespace {

constexpr u64 max_pattern_bytes = 64 << 10;
/// The table is at most half full, and its slots are numbered below `root`.
constexpr u64 max_total_bytes = root / 2;

void require_at_most(u64 bytes, u64 limit, const char* what, const char* fix) {
  if (bytes > limit) {
    throw Error(ErrorCode::limit_exceeded,
                fmt::format("{} {} bytes, and the limit is {}", what, bytes, limit), fix);
  }
}

std::string folded(std::string text) {
  for (char& letter : text) {
    letter = letter >= 'A' && letter <= 'Z' ? static_cast<char>(letter | 0x20) : letter;
  }
  return text;
}

/// Returns the state at the pattern's end.
u32 insert(std::vector<Edge>& edges, u32 slot_shift, std::string_view pattern) {
  u32 state = root;
  for (const unsigned char byte : pattern) {
    const u32 key = key_of(state, u32{byte});
    state = scramble(key) >> slot_shift;
    while (edges[state].x != 0 && edges[state].x != key) {
      state = (state + 1) % edges.size();
    }
    edges[state].x = key;
  }
  return state;
}

}  // namespace

Trie::Trie(std::span<const std::string> patterns, bool ignore_case) : filter(filter_words) {
  u64 total = 0;
  u64 shortest = sizeof(u32);
  std::set<u64> lengths;
  for (const std::string& pattern : patterns) {
    total += pattern.size();
    shortest = std::min(shortest, pattern.size());
    longest = std::max(longest, pattern.size());
    lengths.insert(pattern.size());
  }
  require_at_most(longest, max_pattern_bytes, "a pattern has", "search for a part of it");
  require_at_most(total, max_total_bytes, "the patterns have", "search for some at a time");
  most_at_a_place = std::max<u64>(lengths.size(), 1);
  edges.resize(std::bit_ceil(std::max<u64>(2 * total, 2)), {0, no_pattern});
  shape = {.ignores_case = ignore_case ? 1U : 0U,
           .prefix_mask = static_cast<u32>((u64{1} << (8 * shortest)) - 1),
           .slot_shift = static_cast<u32>(32 - std::countr_zero(edges.size())),
           .empty_pattern = no_pattern};

  for (u32 number = 0; number < patterns.size(); ++number) {
    const std::string pattern = ignore_case ? folded(patterns[number]) : patterns[number];
    const u32 state = insert(edges, shape.slot_shift, pattern);
    u32& ending = state == root ? shape.empty_pattern : edges[state].y;
    ending = std::min(ending, number);
    for (const unsigned char byte : pattern) {
      bytes_used.set(byte).set(ignore_case && byte >= 'a' && byte <= 'z' ? byte - 0x20 : byte);
    }
    u32 prefix = 0;
    std::memcpy(&prefix, pattern.data(), shortest);
    filter[filter_bit(prefix) / 32] |= 1U << (filter_bit(prefix) % 32);
  }
}

}  // namespace billow::search
