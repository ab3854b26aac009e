#include "parallel/key_sort.hpp"

#include "parallel/workgroup.hpp"

namespace billow::parallel {

KeySort::KeySort(u32 max_items)
    : words_((max_items + 31) / 32),
      members_("members", keys * words_),
      counts_("counts", keys),
      first_ranks_("first_ranks", keys) {}

void KeySort::sort(const Val<u32>& count, const KeyOf& key_of, const Place& place) const {
  const auto each_item = [&](const auto& visit) {
    share_out(0, count, [&](const Val<u32>& item) {
      const Val<u32> key = key_of(item);
      if_(key != 0, [&] { visit(item, key); });
    });
    barrier();
  };
  const auto members_before = [&](const Val<u32>& key, const Val<u32>& item) {
    Var<u32> sum = popcount(members_[key * words_ + (item >> 5)] & ((1 << item) - 1));
    for_(0, item >> 5,
         [&](const Val<u32>& word) { sum += popcount(members_[key * words_ + word]); });
    return Val<u32>(sum);
  };

  share_out(0, keys * words_, [&](const Val<u32>& word) { members_[word] = 0; });
  barrier();
  each_item([&](const Val<u32>& item, const Val<u32>& key) {
    atomic_or(members_[key * words_ + (item >> 5)], 1 << item);
  });
  share_out(0, keys, [&](const Val<u32>& key) { counts_[key] = members_before(key, 32 * words_); });
  barrier();
  share_out(0, keys, [&](const Val<u32>& key) {
    Var<u32> sum;
    for_(0, keys, [&](const Val<u32>& other) { sum += select(other < key, counts_[other], 0); });
    first_ranks_[key] = sum;
  });
  barrier();
  each_item([&](const Val<u32>& item, const Val<u32>& key) {
    place(first_ranks_[key] + members_before(key, item), item, key);
  });
}

}  // namespace billow::parallel
