#pragma once

#include "search/patterns.hpp"

namespace billow::search {

inline constexpr u32 findings_at_once = 1 << 20;

/// A new buffer with `head` and then `tail`, as a `Piece` needs its text.
Buffer<std::byte> concatenate(const Device& device, const Buffer<std::byte>& head,
                              const Buffer<std::byte>& tail);

/// The search of one piece of text. It starts when it is made.
class Piece {
 public:
  /// Matches start in the first `owned` bytes.
  Piece(const Patterns::State& patterns, Buffer<std::byte> text, u64 owned);
  Piece(const Piece&) = delete;
  Piece& operator=(const Piece&) = delete;

  /// The rest may be used once this has returned.
  void wait() { submission_.wait(); }

  Buffer<std::byte> owned_text() const { return text_.slice(0, owned_); }
  const Tally& tally() const { return tally_; }
  /// How often each output is the longest at its place.
  const std::vector<u32>& counts() const { return counts_; }

  void each_match(const std::function<void(std::span<const PieceMatch>)>& visit) const;
  /// Of the lines that lie whole between two of its newlines.
  void each_line(const std::function<void(u32 line, std::span<const std::byte>)>& visit) const;

 private:
  Text text() const { return {text_.as<Vec4<u32>>(), text_.size(), owned_}; }
  Marked marked(u32 first) const { return {patterns_.resident_shape, rows_, tallies_, first}; }

  const Patterns::State& patterns_;
  Buffer<std::byte> text_;
  u64 owned_;
  Buffer<Marks> rows_;
  Buffer<Tally> tallies_;
  Tally tally_;
  std::vector<u32> counts_;
  Submission submission_;
};

}  // namespace billow::search
