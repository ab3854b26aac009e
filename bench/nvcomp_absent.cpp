#include "cases.hpp"

namespace billow::bench {

void measure_nvcomp(Bench& /*bench*/, const Row& /*row*/, const Batch& /*batch*/) {}

}  // namespace billow::bench
