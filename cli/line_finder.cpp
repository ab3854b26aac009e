#include "line_finder.hpp"

#include <algorithm>
#include <cstring>

namespace billow::cli {
namespace {

/// Every byte may start a match, and a match takes 24 bytes on the host. So text whose matches have
/// to wait there is searched this much at a time.
constexpr u64 step_bytes = 4 << 20;

std::string lower_case(std::string_view text) {
  std::string lower(text);
  std::ranges::transform(lower, lower.begin(), [](unsigned char c) { return std::tolower(c); });
  return lower;
}

/// Unlike `std::string::find`, it takes linear time.
std::size_t find(std::string_view text, std::string_view pattern) {
  const void* found = memmem(text.data(), text.size(), pattern.data(), pattern.size());
  return static_cast<const char*>(found) - text.data();
}

bool is_in_a_word(std::string_view line, u64 at) {
  return at < line.size() &&
         (std::isalnum(static_cast<unsigned char>(line[at])) != 0 || line[at] == '_');
}

/// Whether a pattern at `place` counts as a match. `line` has no newline.
bool is_whole_enough(const Query& query, std::string_view line, Extent place) {
  if (query.whole_lines) {
    return place.size == line.size();
  }
  return !query.whole_words || !((place.offset > 0 && is_in_a_word(line, place.offset - 1)) ||
                                 is_in_a_word(line, place.offset + place.size));
}

void add_leftmost_longest(std::vector<Extent>& chosen, Extent place) {
  if (!chosen.empty() && chosen.back().offset == place.offset) {
    chosen.back() = place;
  } else if (place.size > 0 &&
             (chosen.empty() || chosen.back().offset + chosen.back().size <= place.offset)) {
    chosen.push_back(place);
  }
}

}  // namespace

void add_place(const Query& query, Extent place, Line& line, std::vector<Extent>& chosen) {
  const std::string_view content =
      line.text.substr(0, line.text.size() - (line.text.ends_with('\n') ? 1 : 0));
  if (is_whole_enough(query, content, place)) {
    line.has_match = true;
    add_leftmost_longest(chosen, place);
  }
  // The empty pattern also stands at the end of the text, where no byte is for a search to find.
  if (place.size == 0 && is_whole_enough(query, content, {content.size(), 0})) {
    line.has_match = true;
  }
}

LineFinder::LineFinder(const Query& query, Device device, const Patterns& patterns, Detail detail,
                       std::function<void(const Line&)> visit, TextPlace start)
    : query_(query),
      device_(std::move(device)),
      detail_(detail),
      visit_([start, visit = std::move(visit)](Line line) {
        line.number += start.lines;
        line.offset += start.offset;
        visit(line);
      }),
      search_(patterns, sinks()) {}

SearchSinks LineFinder::sinks() {
  SearchSinks sinks;
  if (detail_ == Detail::numbers) {
    sinks.matches = [this](std::span<const Match> matches) {
      for (const Match& match : matches) {
        if (std::exchange(number_, match.line) != match.line) {
          visit_({.number = match.line});
        }
      }
    };
  } else if (detail_ >= Detail::places) {
    sinks.matches = [this](std::span<const Match> matches) {
      matches_.insert(matches_.end(), matches.begin(), matches.end());
    };
  }
  if (detail_ == Detail::text || detail_ == Detail::places) {
    sinks.lines = [this](u64 number, std::span<const std::byte> bytes) {
      const std::string_view part(reinterpret_cast<const char*>(bytes.data()), bytes.size());
      if (detail_ == Detail::text) {
        visit_({number, part});
      } else {
        text_ += part;
      }
    };
  }
  return sinks;
}

void LineFinder::write(const Buffer<std::byte>& text) {
  if (detail_ < Detail::places) {
    search_.write(text);
    return;
  }
  for (u64 at = 0; at < text.size(); at += step_bytes) {
    const Buffer<std::byte> step = text.slice(at, std::min(step_bytes, text.size() - at));
    search_.write(step);
    if (detail_ == Detail::all_lines) {
      text_.resize(text_.size() + step.size());
      device_.read(std::as_writable_bytes(std::span(text_).last(step.size())), step);
    }
    search_.flush();
    visit_complete_lines();
  }
}

void LineFinder::flush() {
  search_.flush();
}

u64 LineFinder::finish() {
  const u64 matching_lines = search_.finish().matching_lines;
  visit_complete_lines();
  if (!text_.empty()) {
    visit_with_places(text_);
  }
  return matching_lines;
}

void LineFinder::visit_complete_lines() {
  const std::string_view text = text_;
  std::size_t begin = 0;
  for (std::size_t end = text.find('\n', scanned_); end != std::string::npos;
       end = text.find('\n', begin)) {
    visit_with_places(text.substr(begin, end + 1 - begin));
    begin = end + 1;
  }
  text_.erase(0, begin);
  scanned_ = text_.size();
}

/// A search tells where a match is in the whole text, and not where its line starts. But a line's
/// first match is the first time that its pattern stands there.
u64 LineFinder::offset_of(std::string_view line, const Match& first) const {
  const std::string& pattern = query_.texts[first.pattern];
  return first.offset -
         (query_.ignore_case ? find(lower_case(line), lower_case(pattern)) : find(line, pattern));
}

void LineFinder::visit_with_places(std::string_view text) {
  const bool is_next = detail_ == Detail::all_lines;
  Line line{.number = is_next ? number_ + 1 : matches_.front().line,
            .text = text,
            .has_match = false,
            .offset = is_next ? offset_ : offset_of(text, matches_.front())};
  places_.clear();
  for (; !matches_.empty() && matches_.front().line == line.number; matches_.pop_front()) {
    const Match& match = matches_.front();
    add_place(query_, {match.offset - line.offset, query_.texts[match.pattern].size()}, line,
              places_);
  }
  line.matches = places_;
  number_ = line.number;
  offset_ = line.offset + text.size();
  visit_(line);
}

LineCounter::LineCounter(const Device& device)
    : device_(device), newlines_(Patterns(device, std::array{std::string("\n")})) {}

void LineCounter::write(const Buffer<std::byte>& text) {
  newlines_.write(text);
  if (text.size() > 0) {
    last_byte_ = text.slice(text.size() - 1, 1);
  }
}

u64 LineCounter::finish() {
  const bool ends_in_a_line = last_byte_ && device_.read(*last_byte_).front() != std::byte{'\n'};
  return newlines_.finish().matching_lines + (ends_in_a_line ? 1 : 0);
}

}  // namespace billow::cli
