#pragma once

/// Turns what a `Search` finds into lines, and brings no more to the host than was asked for.

#include <billow/billow.hpp>
#include <deque>

namespace billow::cli {

/// What is searched for.
struct Query {
  std::vector<std::string> texts;  ///< Of the patterns. None holds a newline.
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

/// The start of a line in a text.
struct TextPlace {
  u64 lines = 0;  ///< Before it.
  u64 offset = 0;
};

/// Tells `line` of a pattern that stands at `place` in it. Its `matches` grow in `chosen`. Places
/// must come by offset, and the shorter first.
void add_place(const Query& query, Extent place, Line& line, std::vector<Extent>& chosen);

class LineFinder {
 public:
  /// `visit` gets the lines in order. The text begins at `start` of a longer one.
  LineFinder(const Query& query, Device device, const Patterns& patterns, Detail detail,
             std::function<void(const Line&)> visit, TextPlace start = {});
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

  const Query& query_;
  Device device_;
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
