/// Cuts a text into pieces, and joins what is found in them.

#include <algorithm>
#include <bit>
#include <utility>

#include "codec/driver/codec.hpp"
#include "search/piece.hpp"

namespace billow {

class Search::State {
 public:
  State(std::shared_ptr<const Patterns::State> patterns, SearchSinks sinks)
      : patterns_(std::move(patterns)),
        device_(patterns_->device),
        sinks_(std::move(sinks)),
        held_back_(device_.allocate<std::byte>(0)),
        summary_{std::vector<u64>(patterns_->count)} {}

  void write(const Buffer<std::byte>& text) {
    require_open();
    for (u64 at = 0; at < text.size();) {
      const u64 bytes = std::min(patterns_->piece_bytes - held_back_.size(), text.size() - at);
      start(after_held_back(text.slice(at, bytes)), patterns_->overlap);
      at += bytes;
    }
  }

  void flush() {
    require_open();
    const std::vector<std::byte> tail = device_.read(held_back_);
    const auto in_no_pattern = std::find_if(tail.rbegin(), tail.rend(), [&](std::byte byte) {
      return !patterns_->bytes_used[std::to_integer<u32>(byte)];
    });
    start(after_held_back(held_back_.slice(0, 0)), in_no_pattern - tail.rbegin());
    settle(nullptr);
  }

  SearchSummary finish() {
    require_open();
    has_finished_ = true;
    start(after_held_back(held_back_.slice(0, 0)), 0);
    settle(nullptr);
    summary_.matching_lines += open_has_match_ ? 1 : 0;
    return summary_;
  }

 private:
  void require_open() const {
    if (has_finished_) {
      throw Error(ErrorCode::invalid_argument, "the search has been finished", "make a new one");
    }
  }

  Buffer<std::byte> after_held_back(const Buffer<std::byte>& more) const {
    constexpr u64 vector_bytes = sizeof(Vec4<u32>);
    const u64 bytes = held_back_.size() + more.size();
    const Buffer<std::byte> joined = device_.allocate<std::byte>(
        std::bit_ceil(std::max(bytes, vector_bytes)), Contents::undefined);
    Commands commands = device_.commands();
    const auto clear_unit_cut_at = [&](u64 at, u64 unit) {
      commands.clear(joined.slice(at / unit * unit, at % unit != 0 ? unit : 0));
    };
    // A copy merges the words at its ends with what is there, and a search reads whole vectors.
    clear_unit_cut_at(held_back_.size(), sizeof(u32));
    clear_unit_cut_at(bytes, vector_bytes);
    codec::record_copy(commands, joined, held_back_);
    codec::record_copy(commands, joined.slice(held_back_.size(), more.size()), more);
    commands.submit();
    return joined.slice(0, bytes);
  }

  /// The last `overlap` bytes wait for the text that their matches may need.
  void start(const Buffer<std::byte>& text, u64 overlap) {
    const u64 owned = text.size() - std::min(overlap, text.size());
    held_back_ = text.slice(owned, text.size() - owned);
    if (owned > 0) {
      settle(std::make_unique<search::Piece>(*patterns_, text, owned));
    }
  }

  /// Reports the piece before `next`, so that the device has work meanwhile.
  void settle(std::unique_ptr<search::Piece> next) {
    const std::unique_ptr<search::Piece> piece = std::exchange(running_, std::move(next));
    if (!piece) {
      return;
    }
    piece->wait();
    std::ranges::transform(summary_.matches, piece->counts(), summary_.matches.begin(),
                           std::plus{});
    if (sinks_.matches) {
      piece->each_match(std::bind_front(&State::report_matches, this));
    }
    settle_lines(*piece);
    offset_ += piece->owned_text().size();
  }

  void report_matches(std::span<const search::PieceMatch> found) const {
    std::vector<Match> matches(found.size());
    std::ranges::transform(found, matches.begin(), [&](const search::PieceMatch& match) {
      return Match{offset_ + match.offset, line_ + match.line, match.pattern};
    });
    sinks_.matches(matches);
  }

  void settle_lines(const search::Piece& piece) {
    const search::Tally& tally = piece.tally();
    const Buffer<std::byte> text = piece.owned_text();
    if (tally.newlines > 0) {
      extend_open_line(text.slice(0, tally.second_line), tally.first_has_match != 0);
      summary_.matching_lines +=
          (std::exchange(open_has_match_, false) ? 1 : 0) + tally.matching_lines;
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
  SearchSummary summary_;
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
