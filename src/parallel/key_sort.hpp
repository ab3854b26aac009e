#pragma once

#include <functional>

#include "billow/billow.hpp"

namespace billow::parallel {

/// A workgroup's stable counting sort of a few hundred items by keys from 1 to 15. Items with key 0
/// are left out.
class KeySort {
 public:
  using KeyOf = std::function<Val<u32>(const Val<u32>& item)>;
  using Place =
      std::function<void(const Val<u32>& rank, const Val<u32>& item, const Val<u32>& key)>;

  static constexpr u32 keys = 16;

  explicit KeySort(u32 max_items);

  /// Calls `place` for each item below `count`. It starts and ends with a barrier.
  void sort(const Val<u32>& count, const KeyOf& key_of, const Place& place) const;

  /// After a sort: the items with this key, and those with a lesser one.
  Val<u32> count(const Val<u32>& key) const { return counts_[key]; }
  Val<u32> first_rank(const Val<u32>& key) const { return first_ranks_[key]; }

 private:
  u32 words_;
  SharedArray<u32> members_;  ///< For each key, one bit an item.
  SharedArray<u32> counts_;
  SharedArray<u32> first_ranks_;
};

}  // namespace billow::parallel
