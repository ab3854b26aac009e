#pragma once

#include <cstdint>
#include <functional>

namespace billow::bench {

/// Each works on ones that are on the device, waits, and returns its last result.
struct CubCalls {
  std::function<std::uint32_t()> reduce;
  std::function<std::uint32_t()> scan;
};

/// Empty if the benchmark was built without nvCOMP and CUDA's toolkit.
CubCalls cub_calls(std::uint64_t count);

}  // namespace billow::bench
