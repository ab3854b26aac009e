#pragma once

#include "billow/algorithms.hpp"

namespace billow::parallel {

/// Addition, whose kernels the library's own algorithms share.
const Operator<u32>& sum();

}  // namespace billow::parallel
