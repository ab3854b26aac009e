#pragma once

#include "search/kernels.hpp"

namespace billow {

struct Patterns::State {
  State(Device on, const search::Trie& trie, u64 patterns);

  Device device;
  Buffer<search::TrieShape> shape;
  Buffer<search::Edge> edges;
  Buffer<u32> filter;
  std::bitset<256> bytes_used;
  u64 count;
  u64 overlap;      ///< The bytes after its first that a match may have.
  u64 piece_bytes;  ///< No count in a piece overflows, and no dispatch is long.
};

namespace search {

/// The search of one piece of text. It starts when it is made.
class Piece {
 public:
  /// Matches start in the first `owned` bytes. `text` starts its allocation, and is written up to a
  /// multiple of 16 bytes.
  Piece(const Patterns::State& patterns, Buffer<std::byte> text, u64 owned);
  Piece(const Piece&) = delete;
  Piece& operator=(const Piece&) = delete;

  /// The rest may be used once this has returned.
  void wait() { submission_.wait(); }

  Buffer<std::byte> owned_text() const { return text_.slice(0, owned_); }
  const Tally& tally() const { return tally_; }
  const std::vector<u32>& counts() const { return counts_; }

  void each_match(const std::function<void(std::span<const PieceMatch>)>& visit) const;
  /// Of the lines that lie whole between two of its newlines.
  void each_line(const std::function<void(u32 line, std::span<const std::byte>)>& visit) const;

 private:
  const Patterns::State& patterns_;
  Buffer<std::byte> text_;
  u64 owned_;
  Buffer<Marks> rows_;
  Buffer<Tally> tallies_;
  Tally tally_;
  std::vector<u32> counts_;
  Submission submission_;
};

}  // namespace search
}  // namespace billow
