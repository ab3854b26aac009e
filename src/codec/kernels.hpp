#pragma once

#include <vector>

#include "billow/kernel.hpp"

namespace billow::codec {

/// Every kernel of the decoders and the encoders, once each.
std::vector<Kernel> all_kernels();

}  // namespace billow::codec
