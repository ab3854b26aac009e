/// The steps of a read, in order.

#include "parquet/read.hpp"

#include <fmt/format.h>

#include "parquet/arrays.hpp"
#include "parquet/builder.hpp"
#include "parquet/capacity.hpp"
#include "parquet/dictionary.hpp"

namespace billow::parquet {
namespace {

std::vector<LeafPage> data_pages(std::span<const Leaf> leaves) {
  std::vector<LeafPage> pages;
  for (const Leaf& leaf : leaves) {
    for (const Page& page : leaf.pages) {
      if (!page.is_dictionary()) {
        pages.push_back({&leaf, &page});
      }
    }
  }
  return pages;
}

void unify_dictionary_of(const Device& device, const Leaf& leaf, const Budget& budget) {
  Column& column = *leaf.nodes.at(leaf.nodes.size() - 2).column;
  const Column& joined = column.children.front();
  if (joined.width != sizeof(u32) ||
      std::max(joined.values.size(), 2 * joined.offsets.size()) > budget.binding_bytes) {
    throw Error(ErrorCode::limit_exceeded,
                fmt::format("the dictionaries of column {} together pass the {} bytes that the "
                            "device binds",
                            leaf.name, budget.binding_bytes),
                "read fewer row groups at a time");
  }
  unify_dictionary(device, column, leaf.field->width, budget);
}

/// Fills the leaves' columns from the start. It stops at the page where a capacity proves too low.
std::optional<LeafPage> build(const Device& device, const Files& files,
                              std::span<const Leaf> leaves, const Budget& budget, bool verify,
                              bool may_guess) try {
  const std::vector<Batch> batches = plan_batches(files, data_pages(leaves), budget);
  const Capacities capacities = find_capacities(device, files, batches, budget, verify, may_guess);
  std::vector<LeafBuilder> builders;
  for (const Leaf& leaf : leaves) {
    const auto found = capacities.of_leaf.find(&leaf);
    builders.emplace_back(
        device, files, budget, leaf,
        found != capacities.of_leaf.end() ? std::optional(found->second) : std::nullopt);
  }
  decode_batches(device, files, batches, budget, budget.memory - capacities.waste, verify,
                 [&](Commands& commands, const DecodedSegment& decoded) {
                   builders[decoded.segment.leaf - leaves.data()].append(commands, decoded);
                 });
  Commands commands = device.commands();
  for (LeafBuilder& builder : builders) {
    builder.finish(commands);
  }
  commands.submit().wait();
  return std::nullopt;
} catch (const Outgrown& outgrown) {
  for (const Leaf& leaf : leaves) {
    for (const Node& node : leaf.nodes) {
      *node.column = {.children = std::move(node.column->children)};
    }
  }
  device.trim();  // Or the pool would keep buffers that are just too small.
  return outgrown.where;
}

}  // namespace

std::vector<Column> read(const Device& device, const Files& files, std::span<const Field> fields,
                         const Budget& budget, bool verify) {
  std::vector<Column> columns(fields.size());
  std::vector<Leaf> leaves = leaves_of(fields, columns);
  list_pages(files, leaves);
  if (build(device, files, leaves, budget, verify, /*may_guess=*/true)) {
    if (const auto where = build(device, files, leaves, budget, verify, /*may_guess=*/false)) {
      files.reject(*where->leaf, *where->page, "the file changed while it was being read");
    }
  }
  for (const Leaf& leaf : leaves) {
    if (leaf.field->layout == Layout::dictionary) {
      unify_dictionary_of(device, leaf, budget);
    }
  }
  return columns;
}

std::vector<Column> read(const Device& device, std::span<const Source> sources,
                         std::span<const Field> fields, const ReadOptions& options) {
  return detail::with_host_memory([&] {
    return read(device, {sources, options.names}, fields, Budget::of(device, options.memory),
                options.verify);
  });
}

std::vector<Kernel> all_kernels() {
  std::vector<Kernel> all{locate_parts(),  index_runs(),    index_texts(),    index_deltas(),
                          unpack_deltas(), list_suffixes(), link_prefixes(),  test_levels(),
                          measure_texts(), gather_words(),  mark_nulls(),     write_offsets(),
                          write_numbers(), write_views(),   write_binaries(), copy_texts()};
  for (const std::vector<Kernel>& more : {array_kernels(), dictionary_kernels()}) {
    all.insert(all.end(), more.begin(), more.end());
  }
  return all;
}

}  // namespace billow::parquet
