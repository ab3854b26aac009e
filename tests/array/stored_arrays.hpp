#pragma once

#include "billow/device.hpp"

namespace billow::test {

/// Reads small arrays that between them need every kernel of the array readers, and checks them.
void read_small_arrays(const Device& device);

}  // namespace billow::test
