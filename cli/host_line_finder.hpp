#pragma once

/// The lines that a `LineFinder` would find, in text that is on the host.

#include <billow/host.hpp>

#include "line_finder.hpp"

namespace billow::cli {

class HostLineFinder {
 public:
  /// `visit` gets the lines in order, each of them whole.
  HostLineFinder(const Query& query, const host::Patterns& patterns, Detail detail,
                 std::function<void(const Line&)> visit);

  /// Returns once every complete line so far has been visited.
  void write(std::string_view text);
  /// Ends the text.
  void finish();

  /// Where the first line starts that has not been visited.
  TextPlace place() const { return place_; }
  /// The bytes of that line so far.
  u64 unfinished_bytes() const { return dropped_ + unfinished_.size(); }
  /// The lines before it that hold a pattern anywhere.
  u64 matching_lines() const { return matching_lines_; }

 private:
  void keep(std::string_view part);
  void end_unfinished_line();
  void search(std::string_view lines);
  void pass_over(std::string_view lines);
  void take_matching(std::string_view text);

  const Query& query_;
  const host::Patterns& patterns_;
  Detail detail_;
  std::function<void(const Line&)> visit_;
  TextPlace place_;
  u64 matching_lines_ = 0;

  std::string unfinished_;
  u64 dropped_ = 0;  ///< From the start of a long line whose text is not needed.
  bool dropped_a_match_ = false;
  std::vector<Extent> places_;
};

}  // namespace billow::cli
