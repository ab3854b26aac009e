/// Finds strings with the kernels' own automaton. That one reads a text backwards, so built from
/// the reversed patterns it reads forwards, and knows at each byte the patterns that end there.

#include <cstring>

#include "billow/host.hpp"
#include "search/automaton.hpp"

namespace billow::host {
namespace {

using search::no_output;

/// What each byte is compared as.
using Folding = std::array<unsigned char, 256>;

Folding folding_for(const PatternOptions& options) {
  Folding folding{};
  for (u32 byte = 0; byte < folding.size(); ++byte) {
    const bool folds = options.ignore_case && byte >= 'A' && byte <= 'Z';
    folding.at(byte) = static_cast<unsigned char>(folds ? byte | 0x20 : byte);
  }
  return folding;
}

std::vector<std::string> reversed(std::span<const std::string> patterns, const Folding& folding) {
  search::require_within_limits(patterns);
  std::vector<std::string> all;
  for (const std::string& pattern : patterns) {
    std::string& copy = all.emplace_back(pattern.rbegin(), pattern.rend());
    std::ranges::transform(copy, copy.begin(), [&](unsigned char byte) { return folding[byte]; });
  }
  return all;
}

}  // namespace

struct Patterns::State {
  State(std::span<const std::string> given, const PatternOptions& options)
      : patterns(given.begin(), given.end()),
        is_one_string(given.size() == 1 && !options.ignore_case),
        folding(folding_for(options)),
        automaton(reversed(given, folding)) {}

  /// Calls `visit` with each offset at which a pattern ends and the longest such output, for as
  /// long as it returns true.
  template <class Visit>
  void walk(std::string_view text, const Visit& visit) const {
    const search::Step* const steps = automaton.steps.data();
    const auto byte_at = [&](u64 at) -> u32 {
      return folding[static_cast<unsigned char>(text[at])];
    };
    u32 state = search::root;
    for (u64 at = 0; at < text.size();) {
      const u32 byte = byte_at(at);
      const search::Step& step = steps[state < automaton.table_steps ? state + byte : state];
      if (byte != (step.x & 0xFF)) {
        state = byte < (step.x & 0xFF) ? step.z : step.w;
        continue;
      }
      if (step.x >> 8 != no_output && !visit(at, step.x >> 8)) {
        return;
      }
      state = step.y;
      ++at;
      // Bytes that begin no pattern are passed with loads that do not wait for each other.
      while (state == search::root && at < text.size() && steps[byte_at(at)].y == search::root &&
             steps[byte_at(at)].x >> 8 == no_output) {
        ++at;
      }
    }
  }

  std::vector<std::string> patterns;
  bool is_one_string;
  Folding folding;
  search::Automaton automaton;
};

Patterns::Patterns(std::span<const std::string> patterns, const PatternOptions& options)
    : state_(std::make_shared<const State>(patterns, options)) {}

std::optional<u64> Patterns::find(std::string_view text) const {
  std::optional<u64> found;
  if (state_->is_one_string && !text.empty()) {
    const std::string& pattern = state_->patterns.front();
    if (const void* at = memmem(text.data(), text.size(), pattern.data(), pattern.size())) {
      found = static_cast<const char*>(at) - text.data();
    }
  } else {
    state_->walk(text, [&](u64 at, u32 /*output*/) {
      found = at;
      return false;
    });
  }
  return found;
}

std::vector<Match> Patterns::find_all(std::string_view text) const {
  const auto size_of = [&](u32 pattern) { return state_->patterns[pattern].size(); };
  const std::vector<search::Output>& outputs = state_->automaton.outputs;
  std::vector<Match> matches;
  state_->walk(text, [&](u64 at, u32 longest) {
    for (u32 output = longest; output != no_output; output = outputs[output].shorter) {
      const u32 pattern = outputs[output].pattern;
      matches.push_back(
          {.offset = at + 1 - std::max<u64>(size_of(pattern), 1), .pattern = pattern});
    }
    return true;
  });
  std::ranges::sort(matches, {}, [&](const Match& match) {
    return std::pair(match.offset, size_of(match.pattern));
  });
  return matches;
}

}  // namespace billow::host
