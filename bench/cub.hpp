#pragma once

#include <cstdint>
#include <functional>
#include <vector>

namespace billow::bench {

/// Each works on ones that are on the device, waits, and returns its last result.
struct CubCalls {
  std::function<std::uint32_t()> reduce;
  std::function<std::uint32_t()> scan;
};

/// Keys and values on the device. If there are no values, it sorts the keys alone.
struct Sorter {
  using Words = std::vector<std::uint32_t>;

  std::function<void()> restore;  ///< Puts back the first order, if `sort` changes it, and waits.
  std::function<void()> sort;     ///< Waits too.
  std::function<Words()> keys;
  std::function<Words()> values;
};

/// Both are empty if the benchmark was built without nvCOMP and CUDA's toolkit.
CubCalls cub_calls(std::uint64_t count);
Sorter cub_sorter(const Sorter::Words& keys, const Sorter::Words& values);

}  // namespace billow::bench
