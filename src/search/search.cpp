/// Cuts a text into pieces, and joins what is found in them.

#include <algorithm>
#include <utility>

#include "search/piece.hpp"

namespace billow {
namespace {

/// Every device can bind this much, and no dispatch over it is long.
constexpr u64 piece_bytes = 64 << 20;

}  // namespace

class Search::State {
 public:
  State(std::shared_ptr<const Patterns::State> patterns, SearchSinks sinks)
      : patterns_(std::move(patterns)),
        device_(patterns_->device),
        sinks_(std::move(sinks)),
        held_back_(device_.allocate<std::byte>(0)),
        longest_counts_(patterns_->outputs.size()) {}

  void write(const Buffer<std::byte>& text) {
    require_open();
    for (u64 at = 0; at < text.size();) {
      const u64 bytes = std::min(piece_bytes - held_back_.size(), text.size() - at);
      held_back_ = search::concatenate(device_, held_back_, text.slice(at, bytes));
      at += bytes;
      // A piece reads the overlap too, so it waits until it has at least as much of its own.
      if (held_back_.size() > 2 * patterns_->overlap) {
        start(held_back_, patterns_->overlap);
      }
    }
  }

  void flush() {
    require_open();
    std::string end(std::min(held_back_.size(), patterns_->overlap), '\0');
    device_.read(std::as_writable_bytes(std::span(end)),
                 held_back_.slice(held_back_.size() - end.size(), end.size()));
    settle_all_but(patterns_->unfinished_bytes(std::move(end)));
  }

  SearchSummary finish() {
    require_open();
    has_finished_ = true;
    settle_all_but(0);
    return {patterns_->matches_from(longest_counts_), matching_lines_ + (open_has_match_ ? 1 : 0)};
  }

 private:
  void require_open() const {
    if (has_finished_) {
      throw Error(ErrorCode::invalid_argument, "the search has been finished", "make a new one");
    }
  }

  /// The last `kept` bytes wait for the text that their matches may need.
  void start(const Buffer<std::byte>& text, u64 kept) {
    const u64 owned = text.size() - kept;
    auto piece = std::make_unique<search::Piece>(*patterns_, text, owned);
    held_back_ = text.slice(owned, kept);
    settle(std::move(piece));
  }

  void settle_all_but(u64 kept) {
    if (held_back_.size() > kept) {
      start(search::concatenate(device_, held_back_.slice(0, 0), held_back_), kept);
    }
    settle(nullptr);
  }

  /// Reports the piece before `next`, so that the device has work meanwhile.
  void settle(std::unique_ptr<search::Piece> next) {
    const std::unique_ptr<search::Piece> piece = std::exchange(running_, std::move(next));
    if (!piece) {
      return;
    }
    piece->wait();
    std::ranges::transform(longest_counts_, piece->counts(), longest_counts_.begin(), std::plus{});
    if (sinks_.matches) {
      piece->each_match(std::bind_front(&State::report_matches, this));
    }
    settle_lines(*piece);
    offset_ += piece->owned_text().size();
  }

  /// The device found the longest pattern at each place, and the others there are its prefixes.
  void report_matches(std::span<const search::PieceMatch> found) const {
    std::vector<Match> matches;
    for (const search::PieceMatch& longest : found) {
      const u64 first = matches.size();
      for (u32 output = longest.output; output != search::no_output;
           output = patterns_->outputs[output].shorter) {
        matches.push_back(
            {offset_ + longest.offset, line_ + longest.line, patterns_->outputs[output].pattern});
      }
      std::ranges::reverse(std::span(matches).subspan(first));
      if (matches.size() >= search::findings_at_once || &longest == &found.back()) {
        sinks_.matches(matches);
        matches.clear();
      }
    }
  }

  void settle_lines(const search::Piece& piece) {
    const search::Tally& tally = piece.tally();
    const Buffer<std::byte> text = piece.owned_text();
    if (tally.newlines > 0) {
      extend_open_line(text.slice(0, tally.second_line), tally.first_has_match != 0);
      matching_lines_ += (std::exchange(open_has_match_, false) ? 1 : 0) + tally.matching_lines;
      open_line_.clear();
      if (sinks_.lines) {
        piece.each_line(
            [&](u32 line, std::span<const std::byte> bytes) { sinks_.lines(line_ + line, bytes); });
      }
      line_ += tally.newlines;
    }
    extend_open_line(text.slice(tally.open_line, text.size() - tally.open_line),
                     tally.open_has_match != 0);
  }

  /// The line stays on the device until it has a match.
  void extend_open_line(const Buffer<std::byte>& part, bool has_match) {
    open_has_match_ = open_has_match_ || has_match;
    if (sinks_.lines && part.size() > 0) {
      open_line_.push_back(part);
    }
    if (open_has_match_) {
      for (const Buffer<std::byte>& kept : std::exchange(open_line_, {})) {
        sinks_.lines(line_, device_.read(kept));
      }
    }
  }

  std::shared_ptr<const Patterns::State> patterns_;
  Device device_;
  SearchSinks sinks_;
  Buffer<std::byte> held_back_;
  std::unique_ptr<search::Piece> running_;
  std::vector<u64> longest_counts_;  ///< Of each output.
  u64 matching_lines_ = 0;
  u64 offset_ = 0;  ///< Of the next piece to settle, which starts on `line_`.
  u64 line_ = 1;
  std::vector<Buffer<std::byte>> open_line_;
  bool open_has_match_ = false;
  bool has_finished_ = false;
};

Search::Search(const Patterns& patterns, SearchSinks sinks)
    : state_(std::make_unique<State>(patterns.state_, std::move(sinks))) {}
Search::Search(Search&&) noexcept = default;
Search& Search::operator=(Search&&) noexcept = default;
Search::~Search() = default;

void Search::write(const Buffer<std::byte>& text) {
  state_->write(text);
}

void Search::flush() {
  state_->flush();
}

SearchSummary Search::finish() {
  return state_->finish();
}

}  // namespace billow
