#pragma once

/// Valid input that is built to be slow to decode.

#include "stock/stock.hpp"

namespace billow::stock {

struct SlowInput {
  const char* name;
  Format format;
  u64 units;  ///< Of blocks, tokens or bytes, in a case of the usual size.
  Data (*make)(u64 units);
};

std::span<const SlowInput> slow_inputs();

}  // namespace billow::stock
