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

bool can_outgrow_its_page(const Leaf& leaf, const Page& page) {
  const bool expands_dictionary = page.dictionary != nothing && leaf.field->layout == Layout::text;
  return leaf.text_test != nothing &&
         (expands_dictionary || page.header.encoding == Encoding::delta_byte_array);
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
  const auto outgrows = [&](const Page& page) { return can_outgrow_its_page(leaf, page); };
  const bool is_surely_large = most.text_bytes > limit + waste;
  const bool may_be_large = most.text_bytes > limit || (most.text_bytes > limit / 2 &&
                                                        std::ranges::any_of(leaf.pages, outgrows));
  return (may_be_large && !is_surely_large) ||
         (leaf.max_repetition > 0 && most.passing[row_test] > limit);
}

}  // namespace

Capacities find_capacities(const Device& device, const Files& files, std::span<const Batch> batches,
                           const Budget& budget, bool verify) {
  Capacities found;
  std::vector<LeafPage> to_count;
  for (const Planned& planned : by_leaf(batches)) {
    if (planned.batches == 1) {
      continue;
    }
    const Leaf& leaf = *planned.leaf;
    Counts most(leaf);
    for (const Page* page : planned.pages) {
      add_bounds(leaf, *page, most);
    }
    const u64 waste = waste_of(leaf, most);
    const bool counts_all = found.waste + waste > budget.memory / waste_share ||
                            blurs_offset_width(leaf, most, waste, budget);
    found.waste += counts_all ? 0 : waste;
    Counts& capacity = found.of_leaf.try_emplace(&leaf, leaf).first->second;
    for (const Page* page : planned.pages) {
      if (!page->is_dictionary() && (counts_all || can_outgrow_its_page(leaf, *page))) {
        to_count.push_back({&leaf, page});
      } else {
        add_bounds(leaf, *page, capacity);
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
