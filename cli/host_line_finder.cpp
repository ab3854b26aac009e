#include "host_line_finder.hpp"

#include <algorithm>

namespace billow::cli {
namespace {

constexpr auto nowhere = std::string_view::npos;

/// It adds up bytes in blocks, which compiles to vector instructions.
u64 count_newlines(std::string_view text) {
  constexpr std::size_t block_bytes = 128;
  u64 count = 0;
  for (; text.size() >= block_bytes; text.remove_prefix(block_bytes)) {
    std::uint8_t in_block = 0;
    for (std::size_t at = 0; at < block_bytes; ++at) {
      in_block += text[at] == '\n' ? 1 : 0;
    }
    count += in_block;
  }
  return count + std::ranges::count(text, '\n');
}

/// The bytes up to and with the first newline from `at` on, or else all.
std::size_t end_of_line(std::string_view text, std::size_t at = 0) {
  return std::min(text.find('\n', at), text.size() - 1) + 1;
}

}  // namespace

HostLineFinder::HostLineFinder(const Query& query, const host::Patterns& patterns, Detail detail,
                               std::function<void(const Line&)> visit)
    : query_(query), patterns_(patterns), detail_(detail), visit_(std::move(visit)) {}

void HostLineFinder::write(std::string_view text) {
  const std::size_t first_end = text.find('\n');
  if (first_end != nowhere) {
    unfinished_ += text.substr(0, first_end + 1);
    end_unfinished_line();
    const std::size_t last_end = text.rfind('\n');
    search(text.substr(first_end + 1, last_end - first_end));
    text.remove_prefix(last_end + 1);
  }
  keep(text);
}

void HostLineFinder::finish() {
  if (!unfinished_.empty()) {
    end_unfinished_line();
  }
}

/// Of a long line whose text is not needed, only the end is kept, where a match may yet begin.
void HostLineFinder::keep(std::string_view part) {
  constexpr std::size_t longest_pattern = 64 << 10;
  unfinished_ += part;
  if (detail_ <= Detail::numbers && unfinished_.size() > 16 * longest_pattern) {
    dropped_a_match_ = dropped_a_match_ || patterns_.find(unfinished_).has_value();
    dropped_ += unfinished_.size() - longest_pattern;
    unfinished_.erase(0, unfinished_.size() - longest_pattern);
  }
}

void HostLineFinder::end_unfinished_line() {
  place_.offset += std::exchange(dropped_, 0);
  if (std::exchange(dropped_a_match_, false)) {
    take_matching(unfinished_);
  } else {
    search(unfinished_);
  }
  unfinished_.clear();
}

void HostLineFinder::search(std::string_view lines) {
  while (const std::optional<u64> found = patterns_.find(lines)) {
    const std::size_t begin = lines.substr(0, *found).rfind('\n') + 1;
    const std::size_t end = end_of_line(lines, *found);
    pass_over(lines.substr(0, begin));
    take_matching(lines.substr(begin, end - begin));
    lines.remove_prefix(end);
  }
  pass_over(lines);
}

/// These have no match.
void HostLineFinder::pass_over(std::string_view lines) {
  if (detail_ != Detail::all_lines) {
    place_.lines += count_newlines(lines) + (lines.empty() || lines.ends_with('\n') ? 0 : 1);
    place_.offset += lines.size();
    return;
  }
  while (!lines.empty()) {
    const std::string_view text = lines.substr(0, end_of_line(lines));
    visit_({.number = ++place_.lines, .text = text, .has_match = false, .offset = place_.offset});
    place_.offset += text.size();
    lines.remove_prefix(text.size());
  }
}

void HostLineFinder::take_matching(std::string_view text) {
  Line line{.number = ++place_.lines, .text = text, .offset = place_.offset};
  place_.offset += text.size();
  matching_lines_ += 1;
  if (detail_ >= Detail::places) {
    line.has_match = false;
    places_.clear();
    for (const Match& match : patterns_.find_all(text)) {
      add_place(query_, {match.offset, query_.texts[match.pattern].size()}, line, places_);
    }
    line.matches = places_;
  }
  if (detail_ != Detail::count) {
    visit_(line);
  }
}

}  // namespace billow::cli
