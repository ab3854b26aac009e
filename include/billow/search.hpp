#pragma once

/// Finding many fixed strings at once in text that is on a device.

#include <functional>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "billow/device.hpp"

namespace billow {

struct PatternOptions {
  bool ignore_case = false;  ///< Of ASCII letters.
};

/// Strings of any bytes, made ready on a device. One may have 64 KiB, and all together 4 MiB. An
/// empty one matches at every byte, and one that repeats an earlier one is reported as that one.
class Patterns {
 public:
  Patterns(const Device& device, std::span<const std::string> patterns,
           const PatternOptions& options = {});

  struct State;

 private:
  friend class Search;
  std::shared_ptr<const State> state_;
};

struct Match {
  u64 offset = 0;   ///< Of its first byte.
  u64 line = 0;     ///< That this byte is on, counted from 1.
  u32 pattern = 0;  ///< Its index.
  bool operator==(const Match&) const = default;
};

/// What a search reports besides its counts. Each is called from `write`, `flush` and `finish`,
/// some time after its text was written, and nothing crosses to the host for one that is left out.
struct SearchSinks {
  /// Every match, those that overlap too: by offset, and the shorter first.
  std::function<void(std::span<const Match>)> matches;
  /// Every line on which a match starts, with its newline if it has one. A long one may come in
  /// several parts, which have the same number.
  std::function<void(u64 number, std::span<const std::byte> part)> lines;
};

struct SearchSummary {
  std::vector<u64> matches;  ///< Of each pattern.
  u64 matching_lines = 0;
};

/// One pass over a text, which may come in pieces of any size, such as the slabs of a `Stream`.
/// After an exception, it can only be destroyed.
class Search {
 public:
  explicit Search(const Patterns& patterns, SearchSinks sinks = {});
  Search(Search&&) noexcept;
  Search& operator=(Search&&) noexcept;
  ~Search();

  void write(const Buffer<std::byte>& text);
  /// Waits until the sinks have had the findings in the text so far, but for an end of it that may
  /// be the start of a pattern. If no pattern holds a newline, they have had every complete line.
  void flush();
  /// Ends the text, and returns once the sinks have had everything.
  SearchSummary finish();

 private:
  class State;
  std::unique_ptr<State> state_;
};

}  // namespace billow
