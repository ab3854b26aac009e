#include "search/patterns.hpp"

#include <algorithm>
#include <cstring>

namespace billow {
namespace {

using namespace search;

/// Fewer would spend more of the walk on the overlap, and more would leave too few lanes.
constexpr u32 min_segment_rows = 4;

std::string folded(std::string text) {
  for (char& letter : text) {
    letter = letter >= 'A' && letter <= 'Z' ? static_cast<char>(letter | 0x20) : letter;
  }
  return text;
}

/// A factor whose product with a word depends only on the word's first `bytes`.
u32 factor_for(u32 odd, u64 bytes) {
  return static_cast<u32>(u64{odd} << (32 - (8 * std::min(bytes, sizeof(u32)))));
}

std::vector<u32> filter_of(std::span<const std::string> patterns, const Shape& shape) {
  std::vector<u32> filter(filter_words);
  for (const std::string& pattern : patterns) {
    std::array<u32, 2> prefix{};
    std::memcpy(prefix.data(), pattern.data(), std::min(pattern.size(), sizeof prefix));
    const auto [word, one_bit, other_bit] = filter_bits(shape, prefix[0], prefix[1]);
    filter[word] |= 1U << (one_bit % 32) | 1U << (other_bit % 32);
  }
  return filter;
}

}  // namespace

Patterns::State::State(Device on, std::span<const std::string> patterns,
                       const PatternOptions& options)
    : device(std::move(on)) {
  require_within_limits(patterns);
  u64 shortest = ~u64{0};
  u64 longest = 1;
  for (const std::string& pattern : patterns) {
    shortest = std::min(shortest, pattern.size());
    longest = std::max(longest, pattern.size());
  }
  for (const std::string& pattern : patterns) {
    sorted.push_back(options.ignore_case ? folded(pattern) : pattern);
  }
  Automaton automaton(sorted);
  std::ranges::sort(sorted);

  overlap = longest - 1;
  const auto overlap_rows = static_cast<u32>((overlap + row_bytes - 1) / row_bytes);
  shape = {.ignores_case = options.ignore_case ? 1U : 0U,
           .first_factor = factor_for(0x9E3779B1, shortest),
           .second_factor = factor_for(0x85EBCA6B, shortest - std::min(shortest, sizeof(u32))),
           .table_steps = automaton.table_steps,
           .overlap_rows = overlap_rows,
           .segment_rows = std::max(overlap_rows, min_segment_rows)};
  resident_shape = device.upload(std::array{shape});
  filter = device.upload(filter_of(sorted, shape));
  steps = device.upload(automaton.steps);
  outputs = std::move(automaton.outputs);
}

u64 Patterns::State::unfinished_bytes(std::string text) const {
  text = shape.ignores_case != 0 ? folded(std::move(text)) : text;
  std::string_view end = text;
  for (; !end.empty(); end.remove_prefix(1)) {
    const auto next = std::ranges::upper_bound(sorted, end, std::less{});
    if (next != sorted.end() && next->starts_with(end)) {
      break;
    }
  }
  return end.size();
}

std::vector<u64> Patterns::State::matches_from(std::vector<u64> longest_counts) const {
  std::vector<u64> matches(sorted.size());
  for (u64 output = outputs.size(); output-- > 0;) {
    matches[outputs[output].pattern] = longest_counts[output];
    if (outputs[output].shorter != no_output) {
      longest_counts[outputs[output].shorter] += longest_counts[output];
    }
  }
  return matches;
}

Patterns::Patterns(const Device& device, std::span<const std::string> patterns,
                   const PatternOptions& options)
    : state_(std::make_shared<const State>(device, patterns, options)) {}

}  // namespace billow
