#include "cases.hpp"
#include "cub.hpp"

namespace billow::bench {

void measure_nvcomp(Bench& /*bench*/, const Row& /*row*/, const Batch& /*batch*/) {}

CubCalls cub_calls(u64 /*count*/) {
  return {};
}

}  // namespace billow::bench
