#include "parquet/capacity.hpp"

#include "parquet/decoder.hpp"

namespace billow::parquet {
namespace {

/// The part of the budget that bounds may waste.
constexpr u64 waste_share = 6;

/// One leaf's pages as the batches have them, in which a dictionary may come more than once.
struct Planned {
  const Leaf* leaf;
  std::vector<const Page*> pages;
  u64 batches = 0;
};

std::vector<Planned> by_leaf(std::span<const Batch> batches) {
  std::vector<Planned> all;
  for (const Batch& batch : batches) {
    const Leaf* last = nullptr;
    for (const auto& [leaf, page] : batch.pages) {
      if (all.empty() || all.back().leaf != leaf) {
        all.push_back({leaf});
      }
      all.back().pages.push_back(page);
      all.back().batches += std::exchange(last, leaf) != leaf ? 1 : 0;
    }
  }
  return all;
}

bool shares_prefixes(const Leaf& leaf, const Page& page) {
  return leaf.text_test != nothing && page.header.encoding == Encoding::delta_byte_array;
}

/// Twice what a page's text would take if its dictionary's entries were equally common.
u64 guess_for(const Leaf& leaf, const Page& page) {
  if (page.dictionary == nothing || leaf.field->layout != Layout::text) {
    return 0;
  }
  const Page& dictionary = leaf.pages[page.dictionary];
  const u64 mean = dictionary.bytes() / std::max(dictionary.header.num_values, 1U);
  return 2 * mean * page.header.num_values;
}

void add_bounds(const Leaf& leaf, const Page& page, Counts& most) {
  const bool stores_values = page.dictionary == nothing;
  if (page.is_dictionary() && leaf.field->layout != Layout::dictionary) {
    return;
  }
  for (std::size_t test = 0; test < leaf.tests.size(); ++test) {
    const bool can_pass = leaf.tests[test].kind == TestKind::dictionary_entries
                              ? stores_values
                              : !page.is_dictionary();
    most.passing[test] += can_pass ? page.header.num_values : 0;
  }
  most.text_bytes += leaf.text_test != nothing && stores_values ? page.bytes() : 0;
}

/// An entry that is no element of a list stands for an empty or null one, and stored text comes
/// with its length.
u64 waste_of(const Leaf& leaf, const Counts& most) {
  const u64 entries = most.passing[row_test];
  const u64 lists = leaf.max_repetition == 1 ? leaf.rows() : entries;
  u64 waste = leaf.text_test != nothing ? std::min(most.text_bytes, sizeof(u32) * entries) : 0;
  for (const Node& node : leaf.nodes) {
    if (node.is_owned && leaf.tests[node.slot_test].repetition > 0) {
      waste += lists * (node.width + (node.field->has_views ? view_bytes : 0));
    }
  }
  return waste;
}

/// Whether a bound might ask for large offsets where the true size does not.
bool blurs_offset_width(const Leaf& leaf, const Counts& most, u64 waste, const Budget& budget) {
  const u64 limit = budget.max_small_offset;
  return (most.text_bytes > limit && most.text_bytes <= limit + waste) ||
         (leaf.max_repetition > 0 && most.passing[row_test] > limit);
}

}  // namespace

Capacities find_capacities(const Device& device, const Files& files, std::span<const Batch> batches,
                           const Budget& budget, bool verify, bool may_guess) {
  Capacities found;
  std::vector<LeafPage> to_count;
  for (const Planned& planned : by_leaf(batches)) {
    if (planned.batches == 1) {
      continue;
    }
    const Leaf& leaf = *planned.leaf;
    Counts most(leaf);
    u64 guessed = 0;
    bool has_estimate = true;
    for (const Page* page : planned.pages) {
      add_bounds(leaf, *page, most);
      guessed += std::min(guess_for(leaf, *page), budget.memory);
      has_estimate &= !shares_prefixes(leaf, *page);
    }
    const u64 waste = waste_of(leaf, most) + guessed;
    most.text_bytes += guessed;
    if (has_estimate && (may_guess || guessed == 0) &&
        found.waste + waste <= budget.memory / waste_share &&
        !blurs_offset_width(leaf, most, waste, budget)) {
      found.of_leaf.emplace(&leaf, most);
      found.waste += waste;
      continue;
    }
    // The first pass cuts its batches elsewhere, and so may repeat fewer dictionaries.
    Counts& capacity = found.of_leaf.try_emplace(&leaf, leaf).first->second;
    for (const Page* page : planned.pages) {
      if (page->is_dictionary()) {
        add_bounds(leaf, *page, capacity);
      } else {
        to_count.push_back({&leaf, page});
      }
    }
  }
  decode_batches(device, files, plan_batches(files, to_count, budget), budget, budget.memory,
                 verify, [&](Commands& /*commands*/, const DecodedSegment& decoded) {
                   found.of_leaf.at(decoded.segment.leaf) += decoded.counts;
                 });
  for (auto& [leaf, capacity] : found.of_leaf) {
    capacity.passing[row_test] = leaf->rows();
  }
  return found;
}

}  // namespace billow::parquet
