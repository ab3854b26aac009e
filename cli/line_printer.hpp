#pragma once

/// Which lines `grep` prints, and how they look.

#include <deque>

#include "commands.hpp"
#include "line_finder.hpp"

namespace billow::cli {

/// Writes grep's output for one file after another.
class LinePrinter {
 public:
  explicit LinePrinter(const GrepArguments& arguments) : arguments_(arguments) {}

  void start_file(std::string name);
  /// A line that is not selected is context. While `is_in_a_line`, `line` is the next part of that.
  void print_line(const Line& line, bool is_selected);
  bool is_in_a_line() const { return is_in_a_line_; }
  void end_line();
  void print_count(u64 count);
  void print_name();
  void flush();

 private:
  void add(std::string_view color, std::string_view text);
  void add_name(std::string_view separator);
  void add_prefix(u64 number, u64 offset, std::string_view separator);

  const GrepArguments& arguments_;
  std::string name_;
  std::string pending_;
  bool has_printed_ = false;
  u64 next_number_ = 0;  ///< Of the line that would need no separator before it.
  bool is_in_a_line_ = false;
};

/// Counts the selected lines of one file, and has them printed with their context.
class LineSelector {
 public:
  LineSelector(const GrepArguments& arguments, LinePrinter& printer)
      : arguments_(arguments), printer_(printer) {}

  void take(const Line& line);
  u64 count() const { return count_; }
  /// Whether no later line can change what is printed.
  bool is_done() const { return is_at_limit() && after_left_ == 0 && !printer_.is_in_a_line(); }

 private:
  /// A line that a later one may need as its context.
  struct KeptLine {
    u64 number = 0;
    u64 offset = 0;
    std::string text;
    std::vector<Extent> matches;
  };

  bool is_at_limit() const { return count_ == arguments_.max_count; }
  void keep(const Line& line);

  const GrepArguments& arguments_;
  LinePrinter& printer_;
  u64 count_ = 0;
  u64 after_left_ = 0;
  std::deque<KeptLine> before_;
};

}  // namespace billow::cli
