#include "cases.hpp"
#include "cub.hpp"

namespace billow::bench {

void measure_nvcomp(Bench& /*bench*/, const Row& /*row*/, const Batch& /*batch*/) {}

void measure_nvcomp_encoder(Bench& /*bench*/, const Row& /*row*/, const Uncompressed& /*batch*/,
                            int /*algorithm*/) {}

CubCalls cub_calls(u64 /*count*/) {
  return {};
}

Sorter cub_sorter(const Sorter::Words& /*keys*/, const Sorter::Words& /*values*/) {
  return {};
}

}  // namespace billow::bench
