#include "line_printer.hpp"

#include <fmt/format.h>

#include "output.hpp"

namespace billow::cli {
namespace {

/// GNU grep's, as a terminal's SGR parameters.
constexpr std::string_view match_color = "01;31";
constexpr std::string_view name_color = "35";
constexpr std::string_view number_color = "32";
constexpr std::string_view separator_color = "36";

}  // namespace

void LinePrinter::start_file(std::string name) {
  name_ = std::move(name);
  next_number_ = 0;
}

void LinePrinter::add(std::string_view color, std::string_view text) {
  if (arguments_.color) {
    fmt::format_to(std::back_inserter(pending_), "\33[{}m\33[K{}\33[m\33[K", color, text);
  } else {
    pending_ += text;
  }
}

void LinePrinter::add_name(std::string_view separator) {
  if (arguments_.names == true) {
    add(name_color, name_);
    if (arguments_.null_after_name) {
      pending_ += '\0';
    } else {
      add(separator_color, separator);
    }
  }
}

void LinePrinter::add_prefix(u64 number, u64 offset, std::string_view separator) {
  add_name(separator);
  for (const auto& [is_wanted, value] :
       {std::pair{arguments_.numbers, number}, {arguments_.offsets, offset}}) {
    if (is_wanted) {
      add(number_color, fmt::format_int(value).c_str());
      add(separator_color, separator);
    }
  }
}

void LinePrinter::print_line(const Line& line, bool is_selected) {
  if (arguments_.group_separator && has_printed_ && !is_in_a_line_ && line.number != next_number_) {
    add(separator_color, *arguments_.group_separator);
    pending_ += '\n';
  }
  has_printed_ = true;
  next_number_ = line.number + 1;

  const std::string_view separator = is_selected ? ":" : "-";
  // Context after the last line that -m allows may have matches, which grep does not mark.
  const auto matches = is_selected != arguments_.invert ? line.matches : line.matches.first(0);
  if (arguments_.only_matching) {
    for (const Extent& match : matches) {
      add_prefix(line.number, line.offset + match.offset, separator);
      add(match_color, line.text.substr(match.offset, match.size));
      pending_ += '\n';
    }
  } else {
    if (!is_in_a_line_) {
      add_prefix(line.number, line.offset, separator);
    }
    u64 at = 0;
    for (const Extent& match : matches) {
      pending_ += line.text.substr(at, match.offset - at);
      add(match_color, line.text.substr(match.offset, match.size));
      at = match.offset + match.size;
    }
    pending_ += line.text.substr(at);
    is_in_a_line_ = !line.text.ends_with('\n');
  }
  if (pending_.size() >= 1 << 18) {
    flush();
  }
}

void LinePrinter::end_line() {
  pending_ += std::exchange(is_in_a_line_, false) ? "\n" : "";
}

void LinePrinter::print_count(u64 count) {
  add_name(":");
  pending_ += fmt::format("{}\n", count);
}

void LinePrinter::print_name() {
  add(name_color, name_);
  pending_ += arguments_.null_after_name ? '\0' : '\n';
}

void LinePrinter::flush() {
  print(pending_);
  pending_.clear();
}

void LineSelector::take(const Line& line) {
  if (printer_.is_in_a_line()) {
    printer_.print_line(line, true);
  } else if (line.has_match != arguments_.invert && !is_at_limit()) {
    ++count_;
    if (arguments_.report == GrepReport::lines) {
      for (; !before_.empty(); before_.pop_front()) {
        const KeptLine& kept = before_.front();
        printer_.print_line({.number = kept.number,
                             .text = kept.text,
                             .offset = kept.offset,
                             .matches = kept.matches},
                            false);
      }
      printer_.print_line(line, true);
      after_left_ = arguments_.after;
    }
  } else if (after_left_ > 0) {
    --after_left_;
    printer_.print_line(line, false);
  } else if (arguments_.before > 0) {
    keep(line);
  }
}

void LineSelector::keep(const Line& line) {
  KeptLine kept;
  if (before_.size() == arguments_.before) {
    kept = std::move(before_.front());  // Its memory serves again.
    before_.pop_front();
  }
  kept.number = line.number;
  kept.offset = line.offset;
  kept.text = line.text;
  kept.matches.assign(line.matches.begin(), line.matches.end());
  before_.push_back(std::move(kept));
}

}  // namespace billow::cli
