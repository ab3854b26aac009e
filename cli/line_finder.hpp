#pragma once

/// Turns what a `Search` finds into lines, and brings no more to the host than was asked for.

#include <billow/billow.hpp>
#include <deque>

namespace billow::cli {

/// What is searched for.
struct Query {
  const Device& device;
  const Patterns& patterns;
  std::span<const std::string> texts;  ///< Of the patterns. None holds a newline.
  bool ignore_case = false;
  bool whole_words = false;
  bool whole_lines = false;
};

/// What the host has to know, from the cheapest on. Whole words and lines need `places` or more.
enum class Detail {
  count,      ///< Only how many lines match.
  numbers,    ///< The number of each matching line.
  text,       ///< Its text too. A long line comes in parts, which have the same number.
  places,     ///< Each matching line whole, with its offset and its matches.
  all_lines,  ///< The same of every line.
};

struct Line {
  u64 number = 0;
  std::string_view text;  ///< With its newline, if it has one.
  bool has_match = true;
  u64 offset = 0;
  /// Within `text`: the leftmost and then the longest, with no overlap, and none that is empty.
  std::span<const Extent> matches;
};

class LineFinder {
 public:
  /// `visit` gets the lines in order.
  LineFinder(const Query& query, Detail detail, std::function<void(const Line&)> visit);
  LineFinder(const LineFinder&) = delete;
  LineFinder& operator=(const LineFinder&) = delete;

  void write(const Buffer<std::byte>& text);
  /// Returns once every complete line so far has been visited.
  void flush();
  /// Ends the text. Returns the number of lines that hold a pattern anywhere.
  u64 finish();

 private:
  SearchSinks sinks();
  void visit_complete_lines();
  void visit_with_places(std::string_view text);
  u64 offset_of(std::string_view line, const Match& first) const;

  Query query_;
  Detail detail_;
  std::function<void(const Line&)> visit_;
  Search search_;
  u64 number_ = 0;  ///< Of the last line that was visited.
  u64 offset_ = 0;  ///< Of the line after it.

  /// Text and matches that wait for each other, or for the end of their line.
  std::string text_;
  std::size_t scanned_ = 0;  ///< So much of `text_` has no newline.
  std::deque<Match> matches_;
  std::vector<Extent> places_;
};

/// Counts the lines of a text on the device.
class LineCounter {
 public:
  explicit LineCounter(const Device& device);

  void write(const Buffer<std::byte>& text);
  u64 finish();

 private:
  Device device_;
  Search newlines_;
  std::optional<Buffer<std::byte>> last_byte_;
};

}  // namespace billow::cli
