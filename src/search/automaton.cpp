#include "search/automaton.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "billow/error.hpp"

namespace billow::search {
namespace {

constexpr u32 table_size = 256;
/// 4 MiB of them, which a GPU's last cache holds.
constexpr u64 max_tables = 1024;

constexpr u64 max_pattern_bytes = 64 << 10;
constexpr u64 max_total_bytes = 4 << 20;
static_assert(max_total_bytes < no_output);

void require_at_most(u64 bytes, u64 limit, const char* what, const char* fix) {
  if (bytes > limit) {
    throw Error(ErrorCode::limit_exceeded,
                fmt::format("{} {} bytes, and the limit is {}", what, bytes, limit), fix);
  }
}

/// A node of the trie. They are numbered breadth first, so siblings are neighbours, in the order of
/// their bytes, and a failure link leads to a lower number.
struct Node {
  u32 byte = 0;  ///< On the edge that leads here.
  u32 failure = root;
  u32 output = no_output;
  u32 first_child = 0;
  u32 end_child = 0;
};

/// The node that `byte` leads to, by way of failure links if need be.
u32 follow(const std::vector<Node>& nodes, u32 from, u32 byte) {
  for (;; from = nodes[from].failure) {
    const auto end = nodes.begin() + nodes[from].end_child;
    const auto child = std::ranges::lower_bound(nodes.begin() + nodes[from].first_child, end, byte,
                                                {}, &Node::byte);
    if (child != end && child->byte == byte) {
      return static_cast<u32>(child - nodes.begin());
    }
    if (from == root) {
      return root;
    }
  }
}

std::vector<Node> build_trie(std::span<const std::string> patterns, std::vector<Output>& outputs) {
  std::vector<std::pair<std::string, u32>> reversed;
  for (const std::string& pattern : patterns) {
    reversed.emplace_back(std::string(pattern.rbegin(), pattern.rend()), reversed.size());
  }
  std::ranges::sort(reversed);

  /// The part of `reversed` that passes through a node.
  struct Range {
    u32 begin;
    u32 end;
    u32 depth;
  };
  std::vector<Range> ranges{{0, static_cast<u32>(reversed.size()), 0}};
  std::vector<Node> nodes(1);
  for (u32 node = 0; node < nodes.size(); ++node) {
    const Range range = ranges[node];
    const u32 failure = nodes[node].failure;
    nodes[node].output = nodes[failure].output;
    nodes[node].first_child = static_cast<u32>(nodes.size());
    for (u32 at = range.begin; at < range.end; ++at) {
      const auto& [text, pattern] = reversed[at];
      if (text.size() > range.depth) {
        const u32 byte = static_cast<unsigned char>(text[range.depth]);
        if (nodes.size() == nodes[node].first_child || nodes.back().byte != byte) {
          nodes.push_back({byte, node == root ? root : follow(nodes, failure, byte)});
          ranges.push_back({at, at, range.depth + 1});
        }
        ++ranges.back().end;
      } else if (at == range.begin) {
        outputs.push_back({pattern, nodes[node].output});
        nodes[node].output = static_cast<u32>(outputs.size() - 1);
      }
    }
    nodes[node].end_child = static_cast<u32>(nodes.size());
  }
  return nodes;
}

/// Turns a trie into steps. After the tables there is a place for the edge into each node.
class Layout {
 public:
  explicit Layout(std::vector<Node> nodes)
      : nodes_(std::move(nodes)), tables_(static_cast<u32>(std::min(nodes_.size(), max_tables))) {
    for (const Node& node : nodes_) {
      const auto number = static_cast<u32>(first_steps_.size());
      first_steps_.push_back(number < tables_ ? number * table_size
                                              : tree_of(node, node.first_child, node.end_child));
    }
  }

  u32 table_steps() const { return tables_ * table_size; }

  std::vector<Step> steps() const {
    std::vector<Step> steps(table_steps() + nodes_.size());
    for (u32 node = 0; node < tables_; ++node) {
      write_table(steps, node);
    }
    for (const Node& node : std::span(nodes_).subspan(tables_)) {
      write_tree(steps, node, node.first_child, node.end_child);
    }
    return steps;
  }

 private:
  /// The step at which a search among some of a node's children begins.
  u32 tree_of(const Node& node, u32 begin, u32 end) const {
    return begin < end ? table_steps() + std::midpoint(begin, end) : first_steps_[node.failure];
  }

  Step step_into(u32 node, u32 byte) const {
    return {nodes_[node].output << 8 | byte, first_steps_[node]};
  }

  void write_table(std::vector<Step>& steps, u32 number) const {
    const Node& node = nodes_[number];
    for (u32 byte = 0; byte < table_size; ++byte) {
      steps[first_steps_[number] + byte] =
          number == root ? step_into(root, byte) : steps[first_steps_[node.failure] + byte];
    }
    for (u32 child = node.first_child; child < node.end_child; ++child) {
      steps[first_steps_[number] + nodes_[child].byte] = step_into(child, nodes_[child].byte);
    }
  }

  void write_tree(std::vector<Step>& steps, const Node& node, u32 begin, u32 end) const {
    if (begin == end) {
      return;
    }
    const u32 child = std::midpoint(begin, end);
    Step& step = steps[table_steps() + child];
    step = step_into(child, nodes_[child].byte);
    step.z = tree_of(node, begin, child);
    step.w = tree_of(node, child + 1, end);
    write_tree(steps, node, begin, child);
    write_tree(steps, node, child + 1, end);
  }

  std::vector<Node> nodes_;
  u32 tables_;
  std::vector<u32> first_steps_;  ///< Of each node.
};

}  // namespace

void require_within_limits(std::span<const std::string> patterns) {
  u64 total = 0;
  u64 longest = 0;
  for (const std::string& pattern : patterns) {
    total += pattern.size();
    longest = std::max(longest, pattern.size());
  }
  require_at_most(longest, max_pattern_bytes, "a pattern has", "search for a part of it");
  require_at_most(total, max_total_bytes, "the patterns have", "search for some at a time");
}

Automaton::Automaton(std::span<const std::string> patterns) {
  const Layout layout(build_trie(patterns, outputs));
  steps = layout.steps();
  table_steps = layout.table_steps();
}

}  // namespace billow::search
