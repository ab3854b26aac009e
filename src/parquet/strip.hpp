#pragma once

/// How a kernel finds the page that it works on, the places of that page's entries, and their
/// values.

#include "parquet/codings.hpp"

namespace billow::parquet {

/// The lanes of a kernel that gives a workgroup to each strip.
inline constexpr u32 strip_lanes = 128;

/// `first_word` is that of the grid's first strip, and `fault` the batch's one word for that.
BILLOW_ARGUMENTS(StripArguments, (Val<u32>, first_word), (In<DevicePage>, pages),
                 (InOut<u32>, fault));

/// `bits` has the words of every test. From `first_rank` on, it has the bits that are set before
/// each of them.
BILLOW_ARGUMENTS(RankArguments, (Val<u32>, first_rank), (In<u32>, bits));

BILLOW_ARGUMENTS(CodedArguments, (In<u32>, data), (In<Part>, parts), (In<Mark>, marks));

/// The page that has a word of entries.
class PageOfWord {
 public:
  PageOfWord(const Parameters<StripArguments>& p, const Val<u32>& word);

  /// Of one of its parts, among the batch's.
  Val<u32> part_number(const Val<u32>& part) const { return number * u32{page_parts} + part; }
  void report(Fault fault) const;

  const Val<u32> number;
  const Val<DevicePage> page;
  const Val<u32> first_entry;  ///< Of the word.

 private:
  InOut<u32> fault_;
};

/// The entries of this workgroup.
class Strip : public PageOfWord {
 public:
  explicit Strip(const Parameters<StripArguments>& p)
      : PageOfWord(p, p.first_word + group_index() * strip_words) {}

  /// Deals out those below `end`, which counts from the page's start.
  void share_out(const Val<u32>& end, const std::function<void(const Val<u32>&)>& visit) const;
  void share_out(const std::function<void(const Val<u32>&)>& visit) const {
    share_out(page.entries, visit);
  }
};

/// The word of a batch's bits at which one test of a page starts. It serves host and device.
template <class Page, class Test>
auto first_bits_of(const Page& page, const Test& test) {
  return page.segment.first_bits + (test * page.segment.words) +
         (page.first_word - page.segment.first_word);
}

/// One test's results for one page.
class Passing {
 public:
  Passing(const Parameters<RankArguments>& p, const Val<DevicePage>& page, const Val<u32>& test);

  /// The word with this entry's bit.
  Val<u32> word_of(const Val<u32>& entry) const { return bits_[first_ + entry / word_entries]; }
  Val<bool> has(const Val<u32>& entry) const { return (word_of(entry) >> entry & 1) != 0; }
  /// How many pass before this entry.
  Val<u32> rank_in_page(const Val<u32>& entry) const { return rank(entry) - before_page_; }
  Val<u32> rank_in_segment(const Val<u32>& entry) const { return rank(entry) - before_segment_; }

 private:
  Val<u32> rank(const Val<u32>& entry) const;

  In<u32> bits_;
  Val<u32> first_;
  Val<u32> ranks_;
  Val<u32> before_page_;
  Val<u32> before_segment_;
};

/// Where a page's values are stored: in its own part, or in its dictionary's.
class ValueFinder {
 public:
  ValueFinder(const Parameters<CodedArguments>& p, const PageOfWord& page);

  /// Calls `use` with the position in `source` of the page's value `ordinal`, or reports a fault.
  /// Where runs or a constant are themselves the values, it passes the value.
  void find(const Val<u32>& ordinal, const std::function<void(const Val<u32>&)>& use) const;

  const Val<bool> has_dictionary;
  const Val<Part> source;

 private:
  const Parameters<CodedArguments>& p_;
  const PageOfWord& page_;
  Val<Part> own_;
};

}  // namespace billow::parquet
