#pragma once

/// How large each of Arrow's buffers must be.
///
/// A buffer that grew would need its memory twice, so its size is settled before it is written. For
/// a leaf that lies in one batch, that batch's counts do it. For the others, headers give bounds:
/// no array has more elements than its leaf has entries, and stored text is no larger than its
/// page. Pages are read a first time, just to be counted, where there is no such bound or where
/// the bounds would waste too much.

#include <map>

#include "parquet/batch.hpp"

namespace billow::parquet {

struct Capacities {
  std::map<const Leaf*, Counts> of_leaf;  ///< For those that lie in several batches.
  u64 waste = 0;                          ///< About the most bytes that may go unused.
};

Capacities find_capacities(const Device& device, const Files& files, std::span<const Batch> batches,
                           const Budget& budget, bool verify);

}  // namespace billow::parquet
