#pragma once

#include "billow/search.hpp"
#include "search/kernels.hpp"

namespace billow {

struct Patterns::State {
  State(Device on, std::span<const std::string> patterns, const PatternOptions& options);

  /// The length of the longest end of `text` that is the start of a pattern, and not all of it.
  u64 unfinished_bytes(std::string text) const;

  /// The matches of each pattern, given how often each output was the longest at its place.
  std::vector<u64> matches_from(std::vector<u64> longest_counts) const;

  Device device;
  search::Shape shape;
  Buffer<search::Shape> resident_shape;
  Buffer<u32> filter;
  Buffer<search::Step> steps;
  std::vector<search::Output> outputs;
  std::vector<std::string> sorted;  ///< In small letters, if case is ignored.
  u64 overlap = 0;                  ///< The bytes after its first that a match may have.
};

}  // namespace billow
