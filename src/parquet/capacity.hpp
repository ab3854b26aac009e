#pragma once

/// How large each of Arrow's buffers must be.
///
/// A buffer that grew would need its memory twice, so its size is settled before it is written. For
/// a leaf that lies in one batch, that batch's counts do it. For the others, headers give bounds:
/// no array has more elements than its leaf has entries, and stored text is no larger than its
/// page. Text from a dictionary has no useful bound, and gets a generous guess. Where all that
/// would waste too much, the leaf's pages are read a first time, just to be counted.

#include <map>

#include "parquet/batch.hpp"

namespace billow::parquet {

struct Capacities {
  std::map<const Leaf*, Counts> of_leaf;  ///< For those that lie in several batches.
  u64 waste = 0;                          ///< About the most bytes that may go unused.
};

/// Thrown when a leaf holds more than its capacity: a guess was too low, or the file has changed.
struct Outgrown : std::exception {
  explicit Outgrown(const LeafPage& first) : where(first) {}

  LeafPage where;
};

Capacities find_capacities(const Device& device, const Files& files, std::span<const Batch> batches,
                           const Budget& budget, bool verify, bool may_guess);

}  // namespace billow::parquet
