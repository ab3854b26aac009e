#pragma once

/// An Aho-Corasick automaton of the reversed patterns. It reads a text backwards, and so knows at
/// each byte the longest pattern that starts there. The shorter ones are prefixes of that one.
///
/// It is laid out as a list of steps, each one load. A step compares the text's byte with its own.
/// If they are equal the byte has been read, and otherwise another step looks at it:
///
///  - Each of the states nearest the root has a table of 256 steps, indexed by the byte. These are
///    always equal, because the failure links have been followed in advance.
///  - Any other state is a binary search tree with a step for each edge. A search that finds no
///    edge goes on at the state's failure link.
///
/// A failure link leads nearer the root, and a byte leads at most one edge further from it. So a
/// walk follows no more links than it reads bytes.

#include <span>
#include <string>
#include <vector>

#include "billow/types.hpp"

namespace billow::search {

/// `x` is `output << 8 | byte`. The next step is `y` if the text's byte is equal, and then `output`
/// starts at it. It is `z` if the text's byte is less, and `w` if it is greater.
using Step = Vec4<u32>;

inline constexpr u32 root = 0;
inline constexpr u32 no_output = 0xFFFFFF;

/// A pattern that differs from all earlier ones.
struct Output {
  u32 pattern;  ///< Its index in the caller's list.
  u32 shorter;  ///< The longest output that is a prefix of it, or `no_output`.
};

/// Throws if the patterns are too long for an automaton.
void require_within_limits(std::span<const std::string> patterns);

struct Automaton {
  explicit Automaton(std::span<const std::string> patterns);

  std::vector<Step> steps;
  u32 table_steps = 0;          ///< The tables come first, and have this many steps in all.
  std::vector<Output> outputs;  ///< The shorter first.
};

}  // namespace billow::search
